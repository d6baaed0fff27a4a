GREETING = "Hello."
