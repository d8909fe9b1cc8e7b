-- Copies the whole store at one instant.
local lasts, clock = ARGV[3], call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
if not call('SET', copy .. 'open', 1, 'NX', 'EX', lasts) then return end
for _, name in ipairs(names(live, '[amq]:*')) do
  local left = call('PTTL', live .. name)
  call('COPY', live .. name, copy .. name)
  call('EXPIRE', copy .. name, lasts)
  if left >= 0 then call('HSET', copy .. 'expiries', name, string.format('%.0f', now + left)) end
end
call('EXPIRE', copy .. 'expiries', lasts)
