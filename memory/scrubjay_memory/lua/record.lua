-- Adds the messages that are new, and returns how many.
local scope, answers, added = ARGV[2], ARGV[4], {}
-- A reply is not kept if its question was deleted or erased while it was being written.
if answers ~= '' and call('HEXISTS', key('messages', scope), answers) == 0 then return 0 end
for _, message in ipairs(cjson.decode(ARGV[3])) do
  local id, thread, author, json, unread = unpack(message)
  local gone = call('HEXISTS', prefix .. 'gone', scope .. '/' .. id) == 1
  if not gone and call('HSETNX', key('messages', scope), id, json) == 1 then
    if thread ~= '' then call('RPUSH', key('thread', scope .. '/' .. thread), id) end
    if author ~= '' then call('SADD', key('spoke', author), scope) end
    if unread then call('ZADD', key('unread', scope), 0, thread .. ' ' .. id) end
    added[#added + 1] = 'm' .. id
  end
end
feed(scope, added)
return #added
