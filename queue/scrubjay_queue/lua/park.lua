-- Takes a turn out of its conversation until a step is answered. Returns 0 if it already is.
local conversation, step, record = ARGV[3], 'step:' .. ARGV[5], ARGV[6]
local turn, id = held(conversation, ARGV[4])
if not turn then return nil end
if call('HEXISTS', turn, step) == 1 then return 0 end
call('HSET', prefix .. 'parked', id, record)
move_on(conversation)
return 1
