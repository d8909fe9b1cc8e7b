local key, milliseconds = prefix .. 'pause:' .. ARGV[3], tonumber(ARGV[4])
if call('PTTL', key) < milliseconds then call('SET', key, 1, 'PX', milliseconds) end
