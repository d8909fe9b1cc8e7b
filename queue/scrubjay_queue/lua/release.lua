-- Gives up the lease on an unfinished turn, which any worker resumes after the delay.
local conversation, delay, forgiven = ARGV[3], tonumber(ARGV[5]), ARGV[6] == '1'
local turn, state = held(conversation, ARGV[4]), prefix .. 'state:' .. conversation
if not turn then return nil end
call('HDEL', state, 'token', 'worker')
if forgiven then call('HINCRBY', turn, 'tries', -1) end
if delay > 0 then due(conversation, delay) else wake(conversation, call('HGET', state, 'lane')) end
return 1
