return swap_proposal(cjson.decode(ARGV[2])) and 1 or 0
