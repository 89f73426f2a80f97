# Staging takes the defaults.
