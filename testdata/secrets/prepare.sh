printf '[db]\npassword = leak12x\ntoken = leak15x\nport = 5432\n' > /run/app.ini
printf 'A=1\nGREETING=leak18x\nB=2\n' > /run/app.vars
echo leak20x > /run/motd
printf 'password: leak28x\n{"api_key": "leak29x"}\n-----BEGIN RSA PRIVATE KEY-----\nMIIleak30xAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\nleak31x==\n-----END RSA PRIVATE KEY-----\ndone\n' > /run/settings
