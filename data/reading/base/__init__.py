"""What every stage of reading shares: cells, options, notes and limits."""
