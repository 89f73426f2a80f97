production: [clusters/prod]
