region: unknown
