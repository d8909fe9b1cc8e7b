return send_back('aside', ARGV[3]) and 1 or 0
