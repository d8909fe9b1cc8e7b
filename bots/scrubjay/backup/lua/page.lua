-- Part of one key: its type, the next cursor ("0" at the end), its expiry and its rows.
local key, cursor, size = copy .. ARGV[3], ARGV[4], 1000
local kind, rows, after = call('TYPE', key).ok, {}, '0'
if kind == 'string' then
  rows[1] = {call('GET', key)}
elseif kind == 'list' then
  for i, item in ipairs(call('LRANGE', key, cursor, cursor + size - 1)) do rows[i] = {item} end
  if #rows == size then after = tostring(cursor + size) end
elseif kind == 'stream' then
  for i, entry in ipairs(call('XRANGE', key, '(' .. cursor, '+', 'COUNT', size)) do
    rows[i] = {entry[1], unpack(entry[2])}
  end
  if #rows == size then after = rows[size][1] end
else
  local page = call(({hash = 'HSCAN', set = 'SSCAN', zset = 'ZSCAN'})[kind], key, cursor, 'COUNT', size)
  local width = kind == 'set' and 1 or 2
  for i = 1, #page[2], width do rows[#rows + 1] = {unpack(page[2], i, i + width - 1)} end
  after = page[1]
end
return {kind, after, tonumber(call('HGET', copy .. 'expiries', ARGV[3]) or 0), rows}
