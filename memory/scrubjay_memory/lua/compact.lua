-- Puts a summary in place of a thread's messages before the given one. They stay searchable.
local thread = key('thread', ARGV[2] .. '/' .. ARGV[3])
local position = call('LPOS', thread, ARGV[4])
if not position then return 0 end -- the conversation was started afresh meanwhile
call('LTRIM', thread, position, -1)
call('SET', key('summary', ARGV[2] .. '/' .. ARGV[3]), ARGV[5])
return 1
