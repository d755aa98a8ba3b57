package redact

const (
	keyBegins = `-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`
	keyEnds   = `-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`
	// userOfURL leaves out the colons of an IPv6 address.
	userOfURL    = `://[^\s/:@?\['"]*`
	valueOfQuery = `([^\s&#'"\])]*[^\s&#'"\]).,:])`
)

// shapes find the secrets that are known by their own form, or by that of what is around them.
var shapes = []finder{
	// People leave @ and / in a password unescaped. Digits and a slash are a port and a path.
	matching("://", userOfURL+`:(?:([^\s/'"]+)|(\d*[^\s\d/@'"][^\s@'"]*))@[\w\[<]`),
	// A user can be an e-mail address.
	matching("://", userOfURL+`@[\w.-]+:([^\s/'"]+)@[\w\[<]`),
	matching("jdbc:oracle", `jdbc:oracle:\w+:\w+/([^\s'"]+)@`),
	// A token can stand in the user's place.
	matching("://", `https?://([\w~%+=-]{20,})(?::(?:x-oauth-basic)?)?@`),
	// In a query, these names mean a secret too. The second kind is also used for plain words.
	matching("://", `(?i)[?&;](?:amp;)?(?:sig|jwt|hmac|sas|[\w-]*signature|[\w-]*accesskeyid)=`+valueOfQuery),
	matchingIf("://", `(?i)[?&;](?:amp;)?(?:key|auth|code|ticket|session(?:_?id)?)=`+valueOfQuery, isUnlikeAWord),
	matching("@tcp(", `\w:([^\s'"]+)@tcp\(`),

	matching("authorization,x-authentication", `(?i)(?:authorization|x-authentication)\\?["']?(?::|=| ?=>) ?\\?["']?`+
		`(?:(?:basic|bearer|token|negotiate|ntlm|apikey|splunk|ssws|oauth) +(?:token=)?([^\s'"\\]*[^\s'"\\\],])|([\w.~+/=-]{16,}))`),
	matching("bearer ", `(?i)\bbearer ([\w.~+/=-]{20,})`),
	matching("cookie: ", `(?i)\bcookie: [\w.-]+=([^\n'"]*[^\n'"\]])`),
	matching("</pass,password>,secret>,token>,key>", `(?i)<[\w:.-]*(?:password|passwd|passphrase|secret|token|(?:api|access|secret)_?key)>([^<\n]+)</`),

	// Docker's and npm's logins, a line of .pgpass, and one of Postfix's sasl_passwd.
	matching(`"auth",_auth,:5432:,]:25 ,]:465 ,]:587 `, `(?m)(?:"auth": ?"|\b_auth ?= ?"?)([\w+/]{12,}=*)|:5432:[^\s:]+:[^\s:]+:([^\s'"]+)|\]:(?:25|465|587) +[^\s:]+:(\S+)$`),
	// What an installer tells.
	matchingIf("password,Unseal Key,Recovery Key", `(?im)(?:(?:generated|temporary|initial|new) password[^\n:\]]{0,60}|(?:Unseal|Recovery) Key \d+): +(\S+)$`, isUnlikeAWord),

	matching("-----BEGIN", `(?s)`+keyBegins+`(?:\s|\\n)*(?:(\S.*?)(?:\s|\\n)*`+keyEnds+`|((?:[A-Z][\w-]+: [^\n]*\n|\s|\\n)*[\w+/]{16}(?:[\w+/=\s]|\\n)*[\w+/=]))`),
	// The hash of a password, as in /etc/shadow and htpasswd.
	matching("$1$,$2a$,$2b$,$2y$,$5$,$6$,$y$,$gy$,$apr1$,$argon2", `\$(?:[156]|2[aby]|g?y|apr1|argon2\w+)\$[\w./=,+-]+\$[\w./$=,+-]{15,}[\w./]`),
	matching("{SSHA", `\{SSHA\d*\}([\w+/=]{16,})`),

	// Tokens that say whose they are. GitHub, GitLab and the registries of packages come first.
	matching("ghp_,gho_,ghu_,ghs_,ghr_,github_pat_,glpat-,glrt-,gldt-,glptt-,glcbt-,GR1348941,npm_,pypi-AgE,dckr_pat_,rubygems_",
		`\b(?:gh[pousr]_[[:alnum:]]{30,}|github_pat_\w{30,}|gl(?:pat|rt|dt|ptt|cbt)-[\w.-]{19,}\w|GR1348941[\w-]{20,}|`+
			`npm_[[:alnum:]]{36}|pypi-AgE[\w-]{30,}|dckr_pat_[\w-]{20,}|rubygems_[0-9a-f]{48})`),
	// AWS, Google, DigitalOcean, Vault, Terraform, Grafana, Tailscale, age and Runtrail.
	matching("AKIA,ASIA,AIza,ya29.,_v1_,hvs.,hvb.,.atlasv1.,glsa_,glc_,tskey-,AGE-SECRET,runtrail_",
		`\b(?:A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35}|ya29\.[\w-]{30,}|do[por]_v1_[0-9a-f]{64}|hv[sb]\.[\w-]{24,}|\w{14}\.atlasv1\.[\w=-]{60,}|`+
			`gl(?:sa|c)_[\w+/=]{32,}|tskey-[\w-]{20,}|AGE-SECRET-KEY-1[A-Z0-9]{58}|runtrail_[a-z2-7]{26}\b)`),
	// Slack, Stripe, SendGrid, the makers of language models, and any JSON Web Token.
	matching("xox,xapp-,k_live_,k_test_,SG.,sk-,eyJ",
		`\b(?:(?:xox[abeprs]|xapp)-[\w-]{10,}|[sr]k_(?:live|test)_[[:alnum:]]{16,}|SG\.[\w-]{22}\.[\w-]{43}|sk-(?:(?:ant|proj)-[\w-]{20,}|[[:alnum:]]{40,})|`+
			`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)`),
	// The address of a chat's webhook is its secret.
	matching("hooks.slack.com,/api/webhooks/,webhook.office.com,api.telegram.org",
		`(?:hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/|webhook\.office\.com/\w+/|api\.telegram\.org/bot)([\w/@:-]{20,})`),
}
