local id = ARGV[3]
local record = call('HGET', prefix .. 'aside', id)
if not record then return 0 end
local conversation = cjson.decode(record).conversation
call('HDEL', prefix .. 'aside', id)
call('HSET', prefix .. 'turn:' .. id, 'tries', 0)
call('HINCRBY', prefix .. 'turn:' .. id, 'round', 1)
call('RPUSH', prefix .. 'again:' .. conversation, id)
if call('EXISTS', prefix .. 'state:' .. conversation) == 0 then wake(conversation, 'background') end
return 1
