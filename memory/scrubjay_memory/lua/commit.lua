-- Applies a planned change, its log entry and any decision that it carries out, or none of them.
local scope, id, version, change, plan = ARGV[2], ARGV[3], ARGV[4], ARGV[5], cjson.decode(ARGV[6])
if call('HEXISTS', key('changes', scope), id) == 1 then return 'done' end
if (call('HGET', prefix .. 'versions', scope) or '') ~= version then return 'moved' end
if plan.proposal and not swap_proposal(plan.proposal) then return 'decided' end

local function move(note, from, to)
  call('HSET', key(to, scope), note, call('HGET', key(from, scope), note))
  call('HDEL', key(from, scope), note)
end

local touched = {}
for note, fingerprint in pairs(plan.drop) do
  for _, hash in ipairs({'loaded', 'archive'}) do call('HDEL', key(hash, scope), note) end
  call('ZREM', key('dated', scope), note)
  call('HDEL', key('texts', scope), fingerprint)
  call('HDEL', key('vectors', scope), 'n' .. note)
  call('SREM', key('unjudged', scope), note)
  touched[#touched + 1] = 'n' .. note
end
for _, note in ipairs(plan.add) do
  call('HSET', key('loaded', scope), note.id, note.json)
  call('HSET', key('texts', scope), note.fingerprint, note.id)
  if plan.unjudged then call('SADD', key('unjudged', scope), note.id) end
  unhide(scope .. '/' .. note.id)
  touched[#touched + 1] = 'n' .. note.id
end
for _, note in ipairs(plan.restore) do
  move(note, 'archive', 'loaded')
  call('ZREM', key('dated', scope), note)
end
for note, at in pairs(plan.archive) do
  move(note, 'loaded', 'archive')
  call('ZADD', key('dated', scope), at, note)
end
for _, note in ipairs(plan.trace) do
  local earlier = cjson.decode(call('HGET', key('lineage', scope), note) or '[]')
  call('HSET', key('lineage', scope), note, cjson.encode({id, unpack(earlier, 1, math.min(#earlier, 19))}))
end
for note, refs in pairs(plan.hide) do hide(note, refs) end

feed(scope, touched)
changed(scope)
call('HSET', key('changes', scope), id, change)
call('RPUSH', key('log', scope), id)
call('HSET', prefix .. 'versions', scope, plan.version)
return 'done'
