-- A scope's version and its loaded notes. A script, since a full Redis refuses any transaction.
return {call('HGET', prefix .. 'versions', ARGV[2]), call('HVALS', key('loaded', ARGV[2]))}
