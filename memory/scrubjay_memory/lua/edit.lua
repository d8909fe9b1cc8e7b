-- Replaces a message, unless it has been deleted meanwhile.
local scope, id = ARGV[2], ARGV[3]
if call('HEXISTS', key('messages', scope), id) == 1 then
  call('HSET', key('messages', scope), id, ARGV[4])
  corrected(scope)
  feed(scope, {'m' .. id})
end
