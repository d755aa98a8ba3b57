package redact_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/input/redact"
)

// leaks has each secret between « and ». Within a line, ↵ stands for a line break and ␛ for an escape.
const leaks = `
'/usr/bin/load --user=app --password=«hunter2»' returned 1 instead of one of [0]
/Stage[main]/Db/Exec[load --password=«p@ss;w]rd!»]/returns
Dependency Exec[load --db-password «hunter2»] has failures: true
Exec[load --password=«hunter2»]: change from 'notrun' to ['0'] failed
load --password '«two words»' --verbose
'load --password='«two words»'' returned 1
load --token "«with \" a quote»" -v
sh -c "load --secret=\"«hunter2»\" -v"
load --api-key=«swordfish» --client-secret «swordfish» --access-token «swordfish»
keytool -list -storepass «changeit» -keypass «changeit»
subscription-manager register --org=acme --activationkey=«rhel-web»
setup.exe /quiet /password:«swordfish» SAPWD=«swordfish»
enable_password=«swordfish» ldappass=«swordfish»
PGPASSWORD=«swordfish» psql -p 5432 -U app
export AWS_SECRET_ACCESS_KEY=«wJalr/K7MDENG+bPxRf» VAULT_TOKEN=«s.abc»
env MYSQL_PWD=«123456» DB_PASSWORD_PROD=«swordfish» migrate
java -Dspring.datasource.password=«swordfish» -jar app.jar
mount -t cifs -o user=app,password=«swordfish»,uid=0 //nas/share /mnt
Server=db;User Id=app;Pwd=«swordfish»;Encrypt=true
git clone https://deploy:«hunter2»@git.example.test/app.git
git clone https://deploy:«h@nter:2»@git.example.test/app.git
s3://AKID:«abc/def+ghi»@bucket/key and redis://:«hunter2»@cache:6379/0
https://«0123456789abcdef0123456789abcdef»@git.example.test/app.git
app:«hunter2»@tcp(db:3306)/app
Request to https://files.example.test/a.tar?X-Amz-Credential=«AK%2F2026»&X-Amz-Expires=3600&X-Amz-Signature=«abcdef»: refused
https://x.example.test/a?sv=2020&sig=«abc%3D»&private_token=«swordfish»&ref=main
https://x.example.test/a?key=«abc123def»
https://ann@example.test:«swordfish»@git.example.test/x and jdbc:oracle:thin:app/«swordfish»@db:1521/orcl
'["/bin/load", "--password", "«two words»", "--token=«swordfish»", "-v"]' returned 1
["/usr/bin/mysql", "-uroot", "-p«swordfish»"] or ['curl', '-u', 'admin:«swordfish»', 'https://x']
["sh", "-c", "load --password=«swordfish» --verbose"]
load --password=«two\ w\$ords\(» --verbose
load --password='«it'\''s mine»' --token='«it'"'"'s»' --verbose
load --password «-aB3dE6gH» --verbose
load --password \↵  «swordfish» --verbose
(echo «hunter2»; echo hunter3) | smbpasswd -s -a ann
Class[Db]: parameter 'db_password' expects a match for Pattern[/^[a-z]+$/], got '«Sword fish»' (file: /etc/a.pp, line: 3)
define('DB_PASSWORD', '«swordfish»');
<property name="db.password" value="«swordfish»"/>
{"name": "DB_PASSWORD", "value": "«swordfish»"}
ldap_default_authtok = «swordfish»
{"auth": "«YWRtaW46c2VjcmV0»"}
db_password: |↵  «two words↵  and more»↵port: 5432
␛[31mpassword␛[0m: «hunter2»
A temporary password is generated for root@localhost: «hunter2»
Unseal Key 1: «abc123def456»
[smtp.example.test]:587 user:«swordfish»
echo 'db:5432:*:app:«swordfish»' > /root/.pgpass
snmpwalk -v3 -A «swordfish» -x AES -X «swordfish» switch
pcs host auth a b -u hacluster -p «swordfish»
splunk add forward-server index:9997 -auth admin:«swordfish»
ipmitool user set password 2 «swordfish»
consul agent -encrypt=«swordfish==»
curl -H "Authorization: Bearer «abc.def»" -H 'X-Api-Key: «swordfish»' -H 'PRIVATE-TOKEN: «swordfish»' https://x
curl -H 'Authorization: Basic «YTpi»' -H 'Cookie: id=«abc; b=c»' https://x
{"Authorization"=>"token «swordfish»"}
curl -sS -u admin:«swordfish» https://x
curl --user 'admin:«swordfish»' https://x
/usr/bin/mysql -u root -p«swordfish» -e 'SELECT 1'
mysql -e "USE app; SELECT 1" -p'«two words»'
'mysqldump -p«swordfish»' returned 2
mysqladmin -u root password «swordfish»
sshpass -p «swordfish» ssh -p 2222 host
docker login -u ci -p «swordfish» registry.example.test
mongosh -u admin -p «swordfish»
useradd -m -p '«swordfish»' app
ldapsearch -x -D cn=admin -w «swordfish» -b dc=example
redis-cli -a «swordfish» ping
ipmitool -U admin -P «swordfish» power status
sqlcmd -U sa -P «swordfish»
unzip -P «swordfish» app.zip
7z x -p«swordfish» app.7z
openssl pkcs12 -export -passout pass:«swordfish»
smbclient //nas/share -U 'app%«swordfish»'
sqlplus -s scott/«tiger»
snmpwalk -v2c -c «swordfish» switch
htpasswd -cbB /etc/people ann «swordfish»
rabbitmqctl add_user app «swordfish»
vault login «swordfish»
net user ann «swordfish» /add
ConvertTo-SecureString '«two words»' -AsPlainText -Force
echo 'root:«two words»' | chpasswd
echo «swordfish» | passwd --stdin root
echo "«swordfish»" | docker login --password-stdin -u ci
echo '«swordfish»' | realm join -U admin example.test
CREATE USER 'app'@'%' IDENTIFIED BY '«two words»';
ALTER ROLE app WITH ENCRYPTED PASSWORD '«swordfish»'
SET PASSWORD = PASSWORD('«swordfish»')
Execution of '/usr/sbin/check /etc/app.conf20260102-7-abc' returned 1: db_password = «two words»
Execution of '/usr/sbin/check /etc/app.conf20260102-7-abc' returned 1: bad line 3: login app "«aB3dE6gH9j»";↵«Zq8x7Kp2m»
    password: «two words»
password = "«two words»" # a comment
{"user": "app", "password": "«swordfish»", "api_key":"«swordfish»"}
{'password' => '«swordfish»', secret_key_base => «swordfish»}
profile::db::password: «swordfish»
<password>«swordfish»</password>
bindpw «swordfish»
requirepass «swordfish»
machine example.test login app password «hunter2»
Generated the admin password: «swordfish»
bad line 3 near "password=«swordfish»"
Logging in with password «hunter2» as app
the root password is «hunter2»
Root Token: «abc.123def»
set /files/etc/app/db_password '«swordfish»'
Ini_setting[db password]: change from '«old one»' to '«new one»' failed: Could not set '«new one»' on value: no room
app:«$6$saltsalt$0123456789abcdefghijklmnopqrstuv./»:19000:0
rootpw {SSHA}«0123456789abcdefghijkl==»
-----BEGIN OPENSSH PRIVATE KEY-----\n«b3BlbnNzaC1rZXktdjEA\nAAAA==»\n-----END OPENSSH PRIVATE KEY-----\n
https://hooks.slack.com/services/«T0000000/B0000000/abcdefghijklmnop»
`

const harmless = `
mkdir -p /var/lib/mysql && cp -p a b && ssh -p 2222 host && psql -p 5432 && install -p -m 0644 a b
mysql -u root -p app < dump.sql; mysql -P3306 -h db; tar -pxf a.tar
docker run --name mongo -p 27017:27017 mongo; docker run --name mysql -p3306:3306 mysql
find /var/lib/mysql -perm 600 -print; find / -user mysql -prune; systemctl show mongod -p MainPID
PasswordAuthentication no
PasswordAuthentication=yes PermitEmptyPasswords=no PermitRootLogin prohibit-password
sshd: line 3: Bad configuration option: PasswordAuthenticaton
ChallengeResponseAuthentication no
AuthorizedKeysFile .ssh/authorized_keys
HostKey /etc/ssh/ssh_host_ed25519_key
/Stage[main]/Ssh/Sshd_config[PasswordAuthentication]/value
/Stage[main]/Vault/File[/etc/vault/token]/content
Could not read /var/run/secrets/kubernetes.io/serviceaccount/token: Permission denied
/etc/passwd: line 12 is too long
passwd: password updated successfully
passwd: files systemd
chpasswd: line 1 is malformed
password requisite pam_pwquality.so retry=3
Access denied for user 'app'@'localhost' (using password: YES)
FATAL: password authentication failed for user "app"
Permission denied (publickey,password).
syntax error near unexpected token 'newline'
unexpected token: expected a name
the token has expired
BAD PASSWORD: The password is shorter than 8 characters
load --password-file /etc/app/password --token-ttl 3600 --no-password app --password-stdin
load --password=$DB_PASSWORD --token "${TOKEN}" --secret $(cat /run/secret) --password --verbose
'load --password=' returned 1 instead of one of [0]
password_encryption = scram-sha-256
token_url=https://login.example.test/token PWD=/root OLDPWD=/srv/app max_tokens=4096
private_key = /etc/ssl/private/app.key
ssh_key=AAAAB3NzaC1yc2EAAAADAQAB key=value public_key=abcdef primary_key=id
proxy_pass http://backend:8080; fastcgi_pass unix:/run/php.sock; bypass=always
PASS: test_login
Execution of '/usr/sbin/nginx -t -c /etc/nginx.conf20260102-7-aBc' returned 1: unknown directive "ssl_protocol" TLSv1.3 in /etc/nginx.conf20260102-7-aBc:12
Execution of '/usr/bin/java -jar app.jar' returned 1: Win32Exception
error retrieving credentials: NoCredentialProviders: no valid providers in chain
docker build --secret id=npmrc,src=/root/.npmrc . && helm install --set existingSecret=app-db-v2
https://x.example.test/a?sort_key=name&key=hostname&code=404 git+ssh://git@git.example.test:team/app.git@v1
expects one of ['password', 'token', 'none'], or ["mysql", "-p", "app"], or ["mysql", "--password", "-P3306"]
Class[Db]: parameter 'port' expects an Integer value, got '5432x'
secret:↵  name: app↵Password:↵su: Authentication failure
Function lookup() did not find a value for the name 'profile::db::password' on node web01.example.test
Class[Profile::Db]: parameter 'password' expects a String value, got Undef (file: /etc/puppetlabs/code/modules/db/manifests/password.pp, line: 3)
Error while resolving custom fact "vault_token": undefined method 'strip' for nil
Could not autoload puppet/type/vault_token: cannot load such file
Could not find class secret::store::token for web01
Request to https://puppet:8140/puppet/v3/node/web01?environment=production&transaction_uuid=4f6c1f0e-6d1c-4a55-9c5e-1f2b3c4d5e6f failed
ssh://git@git.example.test:22/app.git git@git.example.test:app.git https://[::1]:8140/a@b https://host:8443/users/ann@example.test
changed [redacted] to [redacted]
password changed '[old password hash redacted]' to '[new password hash redacted]'
Exec[set the root password]: change from 'notrun' to ['0'] failed: 'true' returned 1
Ini_setting[/etc/token/app.ini port]: change from '5432' to '5433' failed
content changed '{sha256}98d31d8ad06585d7ab549748956efafc15ca31f7e0ad1ad11a16c938380f4e39' to '{md5}b920599fdfdbf7738585f36e423be933'
-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIUXabcdefgh\n-----END CERTIFICATE-----
expected -----BEGIN PRIVATE KEY----- at the start of the file
task-0123456789abcdef0123456789abcdef0123456789abcdef runtrail_queue_messages
`

var (
	marked   = regexp.MustCompile(`«([^»]*)»`)
	controls = strings.NewReplacer("↵", "\n", "␛", "\x1b")
)

func TestSecretsAreRedactedByDefault(t *testing.T) {
	var tokens []string // Made up here, so that no scanner takes this file for a leak.
	for prefix, length := range map[string]int{
		"ghp_": 36, "github_pat_": 82, "glpat-": 20, "npm_": 36, "AKIA": 16, "AIza": 35, "hvs.": 90, "xoxb-": 40, "sk_live_": 24, "eyJhbGciOiJI.eyJzdWIiOiIx.": 43,
	} {
		tokens = append(tokens, "got «"+prefix+strings.Repeat("A1", length)[:length]+"», which is refused")
	}
	for _, line := range append(tokens, strings.Split(strings.TrimSpace(leaks), "\n")...) {
		line = controls.Replace(line)
		text, want := marked.ReplaceAllString(line, "$1"), marked.ReplaceAllLiteralString(line, "[redacted]")
		if strings.HasPrefix(line, "rootpw {") { // Two rules know it, and the wider wins.
			want = "rootpw [redacted]"
		}
		if got := (redact.Rules{}).Text(text); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if again := (redact.Rules{}).Text(want); again != want {
			t.Errorf("a second pass made %s\nof %s", again, want)
		}
		if kept := (redact.Rules{KeepSecrets: true}).Text(text); kept != text {
			t.Errorf("kept %s", kept)
		}
	}
}

func TestHarmlessTextStays(t *testing.T) {
	for text := range strings.SplitSeq(harmless, "\n") {
		text = controls.Replace(text)
		if got := (redact.Rules{}).Text(text); got != text {
			t.Errorf("got  %s\nwant %s", got, text)
		}
	}
}
