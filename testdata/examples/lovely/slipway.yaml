generator: lovely
