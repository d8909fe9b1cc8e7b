-- Stores pairs of item and vector, but none for an item that was erased in the meantime.
local scope = ARGV[2]
for i = 3, #ARGV, 2 do
  local id = string.sub(ARGV[i], 2)
  if call('HEXISTS', key('messages', scope), id) == 1 or find_note(scope, id) then
    call('HSET', key('vectors', scope), ARGV[i], ARGV[i + 1])
  end
end
