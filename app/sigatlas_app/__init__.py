"""SigAtlas's interfaces (REST, pages and the command line) and the store behind them."""
