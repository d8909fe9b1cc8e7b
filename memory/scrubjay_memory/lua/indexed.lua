-- For each item of a scope, hidden or not: its content, and its vectors.
local scope, found = ARGV[2], {}
for i = 3, #ARGV do
  local item, id = ARGV[i], string.sub(ARGV[i], 2)
  local content = string.sub(item, 1, 1) == 'n' and find_note(scope, id)
    or string.sub(item, 1, 1) == 'm' and call('HGET', key('messages', scope), id)
  found[#found + 1] = {content or '', call('HGET', key('vectors', scope), item) or ''}
end
return found
