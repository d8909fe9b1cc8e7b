-- Removes messages for good, given as pairs of id and thread.
local scope, removed = ARGV[2], {}
for i = 3, #ARGV, 2 do
  call('HDEL', key('messages', scope), ARGV[i])
  call('HDEL', key('vectors', scope), 'm' .. ARGV[i])
  call('LREM', key('thread', scope .. '/' .. ARGV[i + 1]), 1, ARGV[i])
  call('ZREM', key('unread', scope), ARGV[i + 1] .. ' ' .. ARGV[i])
  call('DEL', key('summary', scope .. '/' .. ARGV[i + 1]))
  removed[#removed + 1] = 'm' .. ARGV[i]
end
feed(scope, removed)
corrected(scope)
