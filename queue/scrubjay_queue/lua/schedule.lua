local name, delay, conversation, entry = ARGV[3], tonumber(ARGV[4]), ARGV[5], ARGV[6]
call('HSET', prefix .. 'timers', name, cjson.encode({conversation, entry, ARGV[7]}))
call('ZADD', prefix .. 'due', now + delay, 't:' .. name)
