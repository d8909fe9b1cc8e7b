-- Records that a step is about to act outside. Returns the milliseconds left of a shared pause.
local turn = held(ARGV[3], ARGV[4])
if not turn then return nil end
local pause = call('PTTL', prefix .. 'pause:' .. ARGV[7])
if pause > 0 then return pause end
call('HSETNX', turn, 'step:' .. ARGV[5], ARGV[6])
return 0
