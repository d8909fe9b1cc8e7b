local scope = ARGV[2]
for i = 3, #ARGV do call('DEL', ARGV[i]) end
call('HDEL', prefix .. 'versions', scope)
-- An entry without items makes every index drop the scope.
call('XADD', key('feed', scope), 'MAXLEN', 1, '*', 'erased', 1)
-- A folder on a machine that is off now deletes its copy when it next runs.
for _, folder in ipairs(call('HKEYS', key('mirror', scope))) do
  call('HSET', key('mirror', scope), folder, '{"erased":true}')
end
changed(scope)
