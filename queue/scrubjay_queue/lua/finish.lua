-- Ends a turn. With a record of why it failed, the turn is kept for the operator.
local conversation, record = ARGV[3], ARGV[5]
local turn, id = held(conversation, ARGV[4])
if not turn then return nil end
if record then call('HSET', prefix .. 'aside', id, record) else call('DEL', turn) end
move_on(conversation)
return 1
