-- Runs ahead of every script. Each script is safe to run twice, because the client retries.
local prefix, call = ARGV[1], redis.call

local function key(name, scope) return prefix .. name .. ':' .. scope end

-- Tells every search index which notes ("n...") and messages ("m...") to read again.
local function feed(scope, items)
  if #items > 0 then call('XADD', key('feed', scope), '*', 'items', cjson.encode(items)) end
  call('SADD', prefix .. 'scopes', scope)
end

-- Tells the Markdown folder.
local function changed(scope)
  call('ZADD', prefix .. 'changed', call('INCR', prefix .. 'serial'), scope)
end

-- Outdates the summaries of a scope's conversations.
local function corrected(scope) call('HINCRBY', prefix .. 'corrections', scope, 1) end

-- Counted, since two forgotten notes may share a message and only one may come back.
local function hide(note, refs)
  if call('HSETNX', prefix .. 'hid', note, cjson.encode(refs)) == 0 then return end
  for _, ref in ipairs(refs) do
    call('HINCRBY', prefix .. 'gone', ref, 1)
    local scope, id = string.match(ref, '^([^/]*)/(.*)$')
    if call('HEXISTS', key('messages', scope), id) == 1 then corrected(scope) end
  end
end

local function unhide(note)
  local refs = call('HGET', prefix .. 'hid', note)
  if not refs then return end
  call('HDEL', prefix .. 'hid', note)
  for _, ref in ipairs(cjson.decode(refs)) do
    if call('HINCRBY', prefix .. 'gone', ref, -1) <= 0 then call('HDEL', prefix .. 'gone', ref) end
  end
end

local function find_note(scope, id)
  return call('HGET', key('loaded', scope), id) or call('HGET', key('archive', scope), id)
end

-- A message, unless it or something that it repeats has been forgotten.
local function find_message(scope, id)
  local message = call('HGET', key('messages', scope), id)
  if not message or call('HEXISTS', prefix .. 'gone', scope .. '/' .. id) == 1 then return false end
  if string.find(message, '"repeats":', 1, true) then
    for _, ref in ipairs(cjson.decode(message).repeats or {}) do
      if call('HEXISTS', prefix .. 'gone', ref) == 1 then return false end
    end
  end
  return message
end

-- Replaces a proposal if it is still as the caller read it.
local function swap_proposal(swap)
  local stored = call('HGET', prefix .. 'proposals', swap.id) or ''
  if stored == swap.after then return true end
  if stored ~= swap.before then return false end
  call('HSET', prefix .. 'proposals', swap.id, swap.after)
  if swap.waits then
    call('ZADD', key('waiting', swap.list), swap.at, swap.id)
  else
    call('ZREM', key('waiting', swap.list), swap.id)
    call('EXPIRE', key('cards', swap.id), 30 * 24 * 3600) -- a reason may still be added to them
  end
  for note, refs in pairs(swap.hide) do hide(note, refs) end
  return true
end

