-- Notes ("n" and an id) and messages ("m" and an id), given as pairs of scope and item.
local found = {}
for i = 2, #ARGV, 2 do
  local find = string.sub(ARGV[i + 1], 1, 1) == 'n' and find_note or find_message
  found[#found + 1] = find(ARGV[i], string.sub(ARGV[i + 1], 2)) or ''
end
return found
