"""The tools beyond memory. Each module offers some, if they suit the bot and the person."""
