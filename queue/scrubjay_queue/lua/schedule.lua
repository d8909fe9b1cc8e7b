local name, delay, conversation, entry = ARGV[3], tonumber(ARGV[4]), ARGV[5], ARGV[6]
if ARGV[8] == '1' and call('HEXISTS', prefix .. 'timers', name) == 1 then return end
call('HSET', prefix .. 'timers', name, cjson.encode({conversation, entry, ARGV[7]}))
call('ZADD', prefix .. 'due', now + delay, 't:' .. name)
