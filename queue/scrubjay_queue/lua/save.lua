local turn = held(ARGV[3], ARGV[4])
if not turn then return nil end
-- Progress forgives earlier failures.
call('HSET', turn, 'step:' .. ARGV[5], ARGV[6], 'tries', 1)
return 1
