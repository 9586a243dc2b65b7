"""The programs' bounds put together for a whole query, with their derivations."""
