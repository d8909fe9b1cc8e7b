-- A thread's last messages. The window's start moves in strides, so prompts keep their prefix.
local scope, most, stride = ARGV[2], tonumber(ARGV[4]), tonumber(ARGV[5])
local thread = key('thread', scope .. '/' .. ARGV[3])
local start = math.max(0, math.ceil((call('LLEN', thread) - most) / stride) * stride)
local messages = {}
for _, id in ipairs(call('LRANGE', thread, start, -1)) do
  messages[#messages + 1] = find_message(scope, id) or nil
end
return messages
