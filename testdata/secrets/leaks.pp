Exec { path => '/usr/bin:/bin', logoutput => true }
exec { 'load the schema': command => '/bin/false --user=app --password=leak01x' }
exec { 'clone the app': command => '/bin/false clone https://deploy:leak02x@127.0.0.1:1/app.git' }
file { '/run/app.tar': source => 'https://deploy:leak03x@127.0.0.1:1/app.tar?X-Amz-Signature=leak04x' }
exec { '/bin/echo mysql -u root -pleak05x app': }
exec { 'print the settings': command => '/bin/cat /run/settings' }
exec { "/bin/sh -c 'curl -s -H \"Authorization: Bearer leak06x\" -u admin:leak07x http://127.0.0.1:1/'": }
exec { 'DB_PASSWORD=leak08x': command => '/bin/false' }
exec { 'nosuch': command => 'nosuch --token leak09x' }
exec { 'timeout': command => '/bin/true', unless => 'nosuchcheck --api-key leak10x' }
file { '/run/app.conf': content => "db_password = leak11x\n", validate_cmd => '/bin/sh -c "echo bad line:; cat %; exit 1"' }
ini_setting { 'password': path => '/run/app.ini', section => 'db', setting => 'password', value => 'leak13x' }
ini_setting { '/run/app.ini db secret_key': path => '/run/app.ini', section => 'db', setting => 'secret_key', value => 'leak14x' }
ini_setting { 'api token': path => '/run/app.ini', section => 'db', setting => 'token', value => 'leak16x', noop => true }
ini_setting { 'port': path => '/run/app.ini', section => 'db', setting => 'port', value => '5433' }
ini_setting { 'db_pass': path => '/proc/nope.ini', section => 'db', setting => 'db_pass', value => 'leak17x' }
augeas { 'app': incl => '/run/app.vars', lens => 'Shellvars.lns', changes => 'set GREETING leak19x' }
file { '/run/motd': content => "leak21x\n" }
user { 'leaky': ensure => present, password => '$6$salt$leak22xabcdefghijklmnopqrstuvwxyz', noop => true }
notify { 'the token is ghp_leak24xaaaaaaaaaaaaaaaaaaaaaaaaaaaaa': }
exec { 'leak25x-title --password=leak25x': command => '/bin/false' } -> exec { 'after': command => '/bin/true' }
exec { 'refreshed --secret=leak26x': command => '/bin/true', refreshonly => true, subscribe => File['/run/motd'] }
file_line { 'ldap': path => '/run/app.vars', line => 'bindpw leak27x' }
