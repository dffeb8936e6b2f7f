"""The formats in which providers issue credentials."""

from typing import NamedTuple


class Format(NamedTuple):
    """A credential that holds one of `anchors`, has `body` after it and, if the anchor is not its start, `lead` before.

    In a pattern `@` is a letter or digit, `~` also `_` or `-`, `#` a hexadecimal digit and `%` a base64 character.
    Every repeat is bounded. `vague` anchors occur in ordinary text, so their body must look generated.
    """

    provider: str
    anchors: str
    body: str
    lead: str = ""
    vague: bool = False
    test_mode: bool = False


CLASSES = {"@": "[A-Za-z0-9]", "~": "[A-Za-z0-9_-]", "#": "[0-9a-fA-F]", "%": "[A-Za-z0-9+/]"}
_GITLAB_BODY = r"~{20,300}(?:\.\d\d\.@{9})?"

FORMATS = (
    # Models and data science
    Format("Anthropic", "sk-ant-", r"[a-z]{3,5}\d\d-~{32,200}"),
    Format("OpenAI", "sk-proj- sk-svcacct- sk-admin- sk-None-", "~{32,250}"),
    Format("OpenRouter", "sk-or-v1-", "#{64}"),
    Format("Langfuse", "sk-lf-", "#{8}-[0-9a-f-]{27}"),
    Format("OpenAI or a compatible service", "sk-", "@{32,100}", vague=True),
    Format("Hugging Face", "hf_ api_org_", "@{34,40}", vague=True),
    Format("Groq", "gsk_", "@{48,56}"),
    Format("xAI", "xai-", "@{70,90}"),
    Format("Perplexity", "pplx-", "@{48}"),
    Format("Replicate", "r8_", "@{37}"),
    Format("NVIDIA", "nvapi-", "~{60,70}"),
    Format("Cerebras", "csk-", "[a-z0-9]{48}"),
    Format("Pinecone", "pcsk_", "@{5,7}_@{50,70}"),
    Format("Pinecone", "pckey_", "@{1,40}_~{24,100}", vague=True),
    Format("LangSmith", "lsv2_pt_ lsv2_sk_", "#{32}_#{10}"),
    Format("Tavily", "tvly-", "(?:dev-|prod-)?@{32,60}"),
    Format("Databricks", "dapi", r"#{32}(?:-\d)?"),
    Format("Prefect", "pnu_ pnb_", "@{36}"),
    # Clouds and hosting
    Format("AWS", "AKIA ASIA ABIA ACCA", "[A-Z0-9]{16}"),
    Format("Amazon Bedrock", "ABSK", "%{100,270}={0,2}"),
    Format("Amazon Bedrock", "bedrock-api-key-", "%{100,4000}={0,2}"),
    Format("Amazon MWS", "amzn.mws.", "#{8}-[0-9a-f-]{27}"),
    Format("Google API", "AIza", "~{35}"),
    Format("Google OAuth", "GOCSPX-", "~{28}"),
    Format("Google OAuth", "ya29.", r"(?:[a-z]\.)?~{50,2000}"),
    Format("Firebase Cloud Messaging", ":APA91b", "~{120,200}", lead="AAAA~{7}"),
    Format("Azure Storage", "AccountKey=", "%{86}=="),
    Format("Azure Service Bus", "SharedAccessKey=", "%{43}="),
    Format("Microsoft Entra", "7Q~ 8Q~", r"[\w.\x7e-]{31,34}", lead=r"[\w.\x7e-]{3}"),
    Format("Alibaba Cloud", "LTAI", "@{12,20}", vague=True),
    Format("Tencent Cloud", "AKID", "@{32}"),
    Format("Yandex Cloud", "AQVN", "~{35,38}", vague=True),
    Format("DigitalOcean", "dop_v1_ doo_v1_ dor_v1_", "#{64}"),
    Format("Heroku", "HRKU-", "~{36,70}"),
    Format("Fly.io", "fo1_", "~{43}"),
    Format("Fly.io", "fm2_ fm1r_ fm1a_", "%{100,1000}={0,2}"),
    Format("Netlify", "nfp_ nfc_ nfo_ nfu_ nfb_", "@{36}"),
    Format("Render", "rnd_", "@{28}", vague=True),
    Format("Vercel", "vercel_blob_rw_", "@{16}_@{30}"),
    Format("Vercel", "vcp_ vci_ vca_ vcr_ vck_", "@{24,100}", vague=True),
    Format("Cloudflare", "cfk_ cfut_ cfat_", "@{40,56}"),
    Format("Cloudflare", "v1.0-", "#{24}-#{146}"),
    Format("Tailscale", "tskey-", "[a-z]{3,7}-@{8,20}-@{18,64}"),
    Format("OpenShift", "sha256~", "~{43}"),
    Format("Terraform Cloud", ".atlasv1.", "~{60,70}", lead="@{14}"),
    Format("Pulumi", "pul-", "#{40}"),
    Format("Infracost", "ico-", "@{32}", vague=True),
    # Databases
    Format("Supabase", "sbp_", "(?:oauth_)?#{40}"),
    Format("Supabase", "sb_secret_", "~{30,50}"),
    Format("PlanetScale", "pscale_tkn_ pscale_pw_ pscale_oauth_", "~{32,64}"),
    Format("Neon", "napi_", "[a-z0-9]{64}"),
    Format("Aiven", "AVNS_", "~{15,30}", vague=True),
    Format("Airtable", "pat", r"@{14}\.#{64}"),
    # Code, packages and builds
    Format("GitHub", "ghp_ gho_ ghu_ ghs_ ghr_", "@{36,251}"),
    Format("GitHub", "ghs_", r"\d{1,12}_eyJ~{10,500}\.~{10,2000}\.~{40,1400}"),
    Format("GitHub", "github_pat_", "@{22}_@{59}"),
    Format("GitLab", "glpat- gldt- glrt- glptt- glft- glsoat- gloas- glagent- glimt- glcbt-", _GITLAB_BODY),
    Format("GitLab", "GR1348941", "~{20}"),
    Format("Atlassian", "ATAT ATCT", r"[\w=-]{150,400}"),
    Format("Bitbucket", "ATBB", "@{32}"),
    Format("Sourcegraph", "sgp_", "(?:#{16}_|local_)?#{40}"),
    Format("npm", "npm_ npms_", "@{36,48}"),
    Format("PyPI", "pypi-AgE", "~{50,1000}"),
    Format("RubyGems", "rubygems_", "#{48}"),
    Format("Cargo", "cio", "@{32}", vague=True),
    Format("NuGet", "oy2", "[a-z0-9]{43}"),
    Format("Clojars", "CLOJARS_", "#{60}"),
    Format("Docker Hub", "dckr_pat_ dckr_oat_", "~{27,36}"),
    Format("JFrog", "AKCp", "@{69}"),
    Format("JFrog", "cmVmdGtu", "@{56}"),
    Format("CircleCI", "CCIPAT_ CCIPRJ_", "@{20,24}_#{40}"),
    Format("Buildkite", "bkua_ bkaa_ bkaj_ bkar_ bkct_ bkpt_ bkpat_ bkps_", r"~{40,600}(?:\.~{1,600}){0,2}"),
    Format("SonarQube", "squ_ sqp_ sqa_", "#{40}"),
    Format("Postman", "PMAK-", "#{24}-#{34}"),
    Format("ReadMe", "rdme_", "[a-z0-9]{70}"),
    # Secret stores
    Format("HashiCorp Vault", "hvs. hvb. hvr.", "~{24,500}", vague=True),
    Format("Gatepost", "gatepost_", "#{12}_#{48}"),
    Format("Doppler", "dp.pt. dp.st. dp.ct. dp.sa. dp.scim. dp.audit.", r"(?:~{2,35}\.)?@{40,44}"),
    Format("1Password", "ops_eyJ", "[A-Za-z0-9+/_-]{200,2000}={0,2}"),
    Format("age", "AGE-SECRET-KEY-1 AGE-SECRET-KEY-PQ-1", "[A-Z0-9]{58}"),
    # Messages and mail
    Format("Slack", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp-", r"\d{1,14}-~{20,250}"),
    Format("Slack webhook", "hooks.slack.com/services/", "T@{8,12}/B@{8,12}/@{24}"),
    Format("Discord webhook", "discord.com/api/webhooks/ discordapp.com/api/webhooks/", r"\d{17,20}/~{60,80}"),
    Format("Microsoft Teams webhook", "/IncomingWebhook/", "#{32}/#{8}-[0-9a-f-]{27}"),
    Format("Telegram", ":AA", "~{33}", lead=r"\d{8,10}"),
    Format("Twilio", "SK", "[0-9a-f]{32}"),
    Format("SendGrid", "SG.", r"~{22}\.~{43}"),
    Format("Mailgun", "key-", "[0-9a-f]{32}", vague=True),
    Format("Mailchimp", "-us", r"\d{1,2}", lead="#{32}"),
    Format("Brevo", "xkeysib- xsmtpsib-", "#{64}-@{16}"),
    Format("Resend", "re_", "@{8}_@{24}", vague=True),
    Format("Meta", "EAA", "[A-Z]@{120,400}", vague=True),
    # Payments and commerce
    Format("Stripe", "sk_live_ rk_live_", "@{20,247}"),
    Format("Stripe test mode", "sk_test_ rk_test_", "@{20,247}", test_mode=True),
    Format("Stripe webhook", "whsec_", "%{32,64}={0,2}"),
    Format("Square", "sq0atp- sq0csp-", "~{22,43}"),
    Format("Braintree", "access_token$production$", r"[a-z0-9]{16}\$#{32}"),
    Format("Plaid", "access-production-", "#{8}-[0-9a-f-]{27}"),
    Format("Plaid sandbox", "access-sandbox-", "#{8}-[0-9a-f-]{27}", test_mode=True),
    Format("Flutterwave", "FLWSECK-", "#{32}-X"),
    Format("Flutterwave test mode", "FLWSECK_TEST-", "#{32}-X", test_mode=True),
    Format("Shopify", "shpat_ shpca_ shppa_ shpss_", "#{32}"),
    Format("Shippo", "shippo_live_", "#{40}"),
    Format("Shippo test mode", "shippo_test_", "#{40}", test_mode=True),
    Format("EasyPost", "EZAK", "@{54}"),
    Format("EasyPost test mode", "EZTK", "@{54}", test_mode=True),
    Format("Duffel", "duffel_live_", "~{43}"),
    Format("Duffel test mode", "duffel_test_", "~{43}", test_mode=True),
    # Monitoring
    Format("Grafana", "glsa_", "@{32}_#{8}"),
    Format("Grafana", "glc_ eyJrIjoi", "%{60,400}={0,2}"),
    Format("New Relic", "NRAK-", "[A-Z0-9]{27}"),
    Format("Sentry", "sntryu_ sntrya_ sntryi_ sntrym_", "#{64}"),
    Format("Sentry", "sntrys_eyJ", "%{40,400}={0,2}_%{43}"),
    Format("Dynatrace", "dt0", r"[a-z]\d\d\.@{24}\.@{64}"),
    Format("PostHog", "phx_ phs_ pha_ phr_", "@{43,50}"),
    # Work tools
    Format("Notion", "ntn_", "@{46}"),
    Format("Notion", "secret_", "@{43}", vague=True),
    Format("Linear", "lin_api_", "@{40}"),
    Format("Figma", "figd_", "~{40}"),
    Format("HubSpot", "pat-na1- pat-eu1-", "#{8}-[0-9a-f-]{27}"),
    Format("Typeform", "tfp_", r"\w{40,59}"),
    Format("Contentful", "CFPAT-", "~{43}"),
    Format("Dropbox", "sl.", r"(?:u\.)?~{130,2000}", vague=True),
    Format("Mapbox", "sk.eyJ tk.eyJ", r"~{50,1000}\.~{22}"),
    Format("Adobe", "p8e-", "~{32}"),
    Format("Frame.io", "fio-u-", "~{64}"),
    Format("Apify", "apify_api_", "@{36}"),
)
