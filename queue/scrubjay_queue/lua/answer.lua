-- Saves a step's result from outside its turn, unless it has one. Returns the one that stands.
local id, step = ARGV[3], 'step:' .. ARGV[4]
local turn = prefix .. 'turn:' .. id
if call('EXISTS', turn) == 0 then return nil end
if call('HSETNX', turn, step, ARGV[5]) == 1 then send_back('parked', id) end
return call('HGET', turn, step)
