-- Puts the copy in place of memory and routines, all at once. Other keys only fill gaps.
local people, resume = cjson.decode(ARGV[3]), ARGV[4] == '1'
if call('EXISTS', copy .. 'done') == 1 then return 'done' end
if call('EXISTS', copy .. 'open') == 0 then return 'expired' end
if resume and call('EXISTS', live .. 'q:serial') == 1 then return 'used' end
for _, account in ipairs(call('HKEYS', live .. 'm:people')) do
  if call('HGET', live .. 'm:people', account) ~= people[account] then return 'moved' end
end
call('RENAME', copy .. 'open', copy .. 'done')

local function starts(name, start) return string.sub(name, 1, #start) == start end
-- These tell running processes and Markdown folders what they have seen, so they must go on.
local function goes_on(name)
  return name == 'm:serial' or name == 'm:changed' or starts(name, 'm:mirror:') or starts(name, 'm:shown:')
end

for _, name in ipairs(names(live, '[am]:*')) do
  if starts(name, 'm:feed:') then
    call('XADD', live .. name, 'MAXLEN', 1, '*', 'erased', 1) -- every index starts afresh
  elseif starts(name, 'a:routines:') or (starts(name, 'm:') and not goes_on(name)) then
    call('UNLINK', live .. name)
  end
end

for _, name in ipairs(names(copy, '[amq]:*')) do
  local from, to = copy .. name, live .. name
  if starts(name, 'm:feed:') then
    for _, entry in ipairs(call('XRANGE', from, '-', '+')) do call('XADD', to, '*', unpack(entry[2])) end
  elseif name == 'q:timers' then
    local timers = call('HGETALL', from)
    for i = 1, #timers, 2 do call('HSETNX', to, timers[i], timers[i + 1]) end
  elseif name == 'q:due' then
    call('ZUNIONSTORE', to, 2, to, from, 'AGGREGATE', 'MAX')
  elseif not goes_on(name) and call('RENAMENX', from, to) == 1 then
    local expires = call('HGET', copy .. 'expiries', name)
    if expires then call('PEXPIREAT', to, expires) else call('PERSIST', to) end
  end
end

call('SET', live .. 'm:restored', redis.sha1hex(copy))
local scopes = call('ZRANGE', live .. 'm:changed', 0, -1)
for _, scope in ipairs(call('ZRANGE', copy .. 'm:changed', 0, -1)) do scopes[#scopes + 1] = scope end
local serial = call('INCR', live .. 'm:serial')
for _, scope in ipairs(scopes) do call('ZADD', live .. 'm:changed', serial, scope) end
return 'done'
