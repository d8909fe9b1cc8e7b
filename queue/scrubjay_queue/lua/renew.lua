-- For each conversation and token: its count of interruptions, or -1 if the lease is not held.
local signals = {}
for i = 3, #ARGV, 2 do
  signals[#signals + 1] = held(ARGV[i], ARGV[i + 1])
    and tonumber(call('HGET', prefix .. 'state:' .. ARGV[i], 'signals') or 0) or -1
end
return signals
