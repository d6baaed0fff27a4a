
profiles:
  pr: {repeats: auto}           # the fewest calls that decide: --profile pr
  nightly: {repeats: 20}        # fixed repeats also watch for drift
