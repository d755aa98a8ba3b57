package redact

import "strings"

const (
	// commandBegins keeps /var/lib/mysql from passing for the program.
	commandBegins = `(?:^|[\s'"\[(;&|]|bin/|\\)`
	// arguments are any that the same command has before the one in question.
	arguments = `(?:\.exe)?(?:\s(?:[^\n|;&]|\\\n|"[^"\n]*"|'[^'\n]*')*?)??\s+`
	word      = `(?:"[^"\n]*"|'[^'\n]*'|[^\s'"-]\S*)`
	// echoed has a group for each way to quote the text that echo or printf hands to the next command.
	echoed = `\b(?:echo|printf)(?: -\w+| ['"]?%s(?:\\n)?['"]?)* +(?:\\?"([^"\n]+?)\\?"|'([^'\n]+)'|([^\s|'";)]+))(?:; *echo [^\n|]*)?\)? *\| *(?:sudo )?(?:/[\w/]+/)?`
)

// option finds the value of a short option, whose meaning depends on the program. Those that
// are spelt out, such as --password, need no entry. A program's name may go on, as mysql does in mysqldump.
func option(programs, name string) finder {
	return following(programs, commandBegins+`(?:`+strings.ReplaceAll(programs, ",", "|")+`)[\w.-]*`+arguments+name)
}

// commands find the secrets that common tools take in ways of their own.
var commands = []finder{
	// These ask for the password if a space follows.
	option("mysql,mariadb,mydumper,myloader,xtrabackup,innobackupex,mariabackup,7za,unrar", `-p`),
	matching("7z a,7z x,7z e", commandBegins+`7z`+arguments+`-p([^\s'"\]]+)`),
	matching("sshpass", `\bsshpass(?: -[^p]\S*)* -p ?(?:"([^"\n]+)"|'([^'\n]+)'|([^\s'"]+))`),
	option("mongo,cqlsh,useradd,usermod,groupadd,groupmod,cypher-shell,ipa-server-install,ipa-replica-install,rabbitmqadmin,hammer,govc,pcs", `-p +`),
	following(" login", commandBegins+`(?:docker|podman|buildah|skopeo|nerdctl|helm registry|oras|oc|az|cf|fly) login`+arguments+`-p[ =]*`),
	option("ipmitool,sqlcmd,osql,isql,bcp,mosquitto_,unzip,zip", `-P *`), //nolint:misspell // The broker is spelt so.
	option("ldap,ipa-client-install,dsconf,dsidm", `-w +`),
	option("ldappasswd,slappasswd", `-[sa] +`),
	option("redis-cli,valkey-cli,ipa-server-install", `-a +`),
	option("snmp", `-A +`),
	option("snmp", `-X +`),
	option("snmpget,snmpwalk,snmpbulk,snmpset,snmptrap", `-c +`),
	option("openssl", `(?:-k +|-pass(?:in|out|word)? +['"]?pass:)`),
	option("splunk", `-auth +['"]?[^\s:'"]+:`),
	option("consul,nomad,nessuscli", `--?(?:encrypt|key)[ =]`),
	option("ipmitool", `set password \d+ +`),
	option("mysqladmin", `password +`),
	option("curl,etcdctl", `(?:-\w*[uU] *|--(?:proxy-)?user[ =])\\?['"]?[^\s:'"]+:`),
	option("smbclient,rpcclient,smbcacls,net ads,net rpc,samba-tool", `(?:-U *|--user(?:name)?[ =])['"]?[^\s%'"]+%`),
	option("sqlplus,rman,expdp,impdp", `\w+/`),
	option("rabbitmqctl", `(?:add_user|change_password|authenticate_user) +`+word+` +`),
	following("htpasswd", commandBegins+`htpasswd(?: -\w+| \d+)* -\w*b\w*(?: -\w+| \d+)* (?:\S*/\S+ )?`+word+` +`),
	following("vault ", commandBegins+`vault (?:login|operator unseal|unseal) +`),
	following("net user,net.exe user", `(?i)`+commandBegins+`net(?:\.exe)? user `+word+` +`),
	following("ConvertTo-SecureString", `(?i)ConvertTo-SecureString(?: -AsPlainText| -Force)*(?: -String)? +`),
	following("identified ,password(", `(?i)\b(?:IDENTIFIED (?:WITH \S+ )?(?:BY|AS)(?: PASSWORD)? +|PASSWORD\(\B)`),
	matching("chpasswd", `\becho(?: -\w+)* +\\?['"]?[\w.@-]+:([^\n]+?)\\?['"]? *\| *(?:sudo )?(?:/[\w/]+/)?chpasswd`),
	matching("stdin,sudo -S,kinit,realm ,adcli ,cryptsetup,smbpasswd", echoed+`(?:[^\n|;&]*(?:passwd --stdin|passwd \S+ --stdin|-(?:password|token)-stdin|-stdin-password)|sudo -S|kinit|realm |adcli |cryptsetup|smbpasswd)`),
}
