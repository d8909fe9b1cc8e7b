-- Adds the messages that are new, and returns how many.
local scope, added = ARGV[2], {}
for _, message in ipairs(cjson.decode(ARGV[3])) do
  local id, thread, author, json, unread = unpack(message)
  if call('HSETNX', key('messages', scope), id, json) == 1 then
    if thread ~= '' then call('RPUSH', key('thread', scope .. '/' .. thread), id) end
    if author ~= '' then call('SADD', key('spoke', author), scope) end
    if unread then call('ZADD', key('unread', scope), 0, thread .. ' ' .. id) end
    added[#added + 1] = 'm' .. id
  end
end
feed(scope, added)
return #added
