local scope = ARGV[2]
for i = 3, #ARGV do call('DEL', ARGV[i]) end
call('HDEL', prefix .. 'versions', scope)
-- An entry without items makes every index drop the scope.
call('XADD', key('feed', scope), 'MAXLEN', 1, '*', 'erased', 1)
-- A folder on a machine that is off now deletes its copy when it next runs.
for _, folder in ipairs(call('HKEYS', key('mirror', scope))) do
  local state = cjson.decode(call('HGET', key('mirror', scope), folder))
  local retired = state.retired or {}
  for _, topic in pairs(state.topics or {}) do retired[#retired + 1] = topic[2] end
  local left = {erased = true, revision = state.revision, retired = retired[1] and retired}
  call('HSET', key('mirror', scope), folder, cjson.encode(left))
end
changed(scope)
