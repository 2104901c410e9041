"""The project's settings. Any of them can also be given as `-s NAME=VALUE`.

docs/settings.md says more. A list may be written as a comma-separated string. `Use` and `Range`
are for the crawler itself: to change a setting, change only its value.
"""

from typing import Annotated

from crawler.declarations import Range, Use

# --- What to look for. Each is also a flag, such as --topic.

# Where to start: URLs, or a file of them. Sitemaps and feeds will do.
FOCUS_SEEDS: Annotated[str, Use.INPUT] = ""
# Where to look for seeds: wikipedia, an api.php URL or a SearXNG URL.
FOCUS_SEARCH: list[str] = []
# A few words or a sentence.
FOCUS_TOPIC = ""
# What is not wanted, in words.
FOCUS_EXCLUDE = ""
# Wanted pages: an HTML file, a folder, JSON Lines, CSV or URLs.
FOCUS_EXAMPLES: Annotated[str, Use.INPUT] = ""
# Unwanted pages, in the same forms.
FOCUS_COUNTEREXAMPLES: Annotated[str, Use.INPUT] = ""
# A file with one example line of the wanted object on each line.
FOCUS_OBJECTS: Annotated[str, Use.INPUT] = ""
# A folder from `focused train` or a job, in place of a topic, examples or objects.
FOCUS_MODEL = ""
# An earlier job: start from what it learned, and export only new pages.
FOCUS_SINCE = ""
# With FOCUS_SINCE, spend any spare budget on checking which results have changed, moved or gone.
FOCUS_SINCE_CHECK: Annotated[bool, Use.JOB] = True
# With FOCUS_SINCE, check the earlier results first, and also export those that have changed.
FOCUS_SINCE_CHANGED: Annotated[bool, Use.JOB] = False

# --- When to stop, and where to go

# The most requests that the job sends, over all its runs; 0 is no limit.
FOCUS_BUDGET: Annotated[int, Use.JOB] = 1000
# Stop at this many distinct relevant pages; 0 is no limit.
FOCUS_TARGET: Annotated[int, Use.JOB] = 0
# Stop after this many requests in a row without a find; 0 is never.
FOCUS_STOP_WHEN_DRY: Annotated[int, Use.JOB] = 0
# Stay on the seeds' sites. Without a topic, take every page. The job remembers this.
FOCUS_SITE: Annotated[bool, Use.JOB] = False
# Stay inside these: domains, a file, or the word "seeds".
FOCUS_ALLOWED_DOMAINS: Annotated[list[str], Use.JOB] = []
# Fetch only these, and the seeds. Written as FOCUS_DENY is.
FOCUS_ALLOW: Annotated[list[str], Use.JOB] = []
# Never fetch these: domains, patterns with *, "re:" patterns, a file.
FOCUS_DENY: Annotated[list[str], Use.JOB] = []
# Requests that each seed's site gets before the best links take over.
FOCUS_SITE_MIN: Annotated[int, Use.JOB] = 0
# The most requests to one site; 0 is no limit.
FOCUS_SITE_MAX: Annotated[int, Use.JOB] = 0

# --- What to export

# The least score of a relevant page.
FOCUS_THRESHOLD: Annotated[float, Use.VERDICT, Range(0, 1)] = 0.5
# Only pages in these languages are relevant, such as "en,de".
FOCUS_LANGUAGES: Annotated[list[str], Use.VERDICT] = []
# Neither export nor reward older pages: a date, or an age such as "7d".
FOCUS_PUBLISHED_AFTER: Annotated[str, Use.JOB] = ""
# Also treat a page as too old if it states no date.
FOCUS_REQUIRE_DATE: Annotated[bool, Use.JOB] = False
# The types to export, or "all". By default no listings or errors.
FOCUS_PAGE_TYPES: Annotated[list[str], Use.VERDICT] = []
# Export every page with its verdict, duplicates included.
FOCUS_KEEP_ALL: Annotated[bool, Use.JOB] = False
# Keep the responses in the job, for `focused export` to WARC.
FOCUS_KEEP_RESPONSES: Annotated[bool, Use.JOB] = False

# --- Documents and JavaScript

# The formats to read besides HTML.
FOCUS_DOCUMENTS: Annotated[list[str], Use.JOB, Use.FETCH] = ["pdf", "text", "markdown"]
# A PDF with more pages is passed over.
FOCUS_PDF_PAGES: Annotated[int, Use.JOB, Use.FETCH] = 1000
# Seconds after which a PDF is given up.
FOCUS_PDF_TIMEOUT: Annotated[float, Use.FETCH] = 30.0
# The most megabytes for reading one PDF.
FOCUS_PDF_MEMORY: Annotated[int, Use.FETCH] = 1024
# Run pages' JavaScript in Chromium: off, auto or always.
FOCUS_RENDER: Annotated[str, Use.JOB, Use.FETCH] = "off"
# The path of Chromium or Chrome, if not Playwright's own or on PATH.
FOCUS_RENDER_BROWSER: Annotated[str, Use.FETCH] = ""
# Seconds that one page may take to render.
FOCUS_RENDER_TIMEOUT: Annotated[float, Use.FETCH] = 30.0
# The most requests for one page's scripts and data.
FOCUS_RENDER_REQUESTS: Annotated[int, Use.FETCH] = 50

# --- The topic filter (Kim and Kim)

# stack; the paper's M1, M2, P1, P2 or one of its single models; off.
FOCUS_FILTER: Annotated[str, Use.VERDICT] = "stack"
# Choose the paper's hyper-parameters by cross-validation.
FOCUS_GRID_SEARCH = False
# A spaCy model for the paper's meta-features; without one, tags go by spelling.
FOCUS_TAGGER = ""
# A sentence model, by hub name or folder, in place of the default ones.
FOCUS_EMBEDDINGS = ""
# Likewise, but only for a topic or page that is not English.
FOCUS_MULTILINGUAL_EMBEDDINGS = ""

# --- A language model as teacher. Its key is the environment variable FOCUS_LLM_KEY.

# The base URL of an OpenAI-compatible server, ending in /v1.
FOCUS_LLM_URL = ""
# The model's name on that server.
FOCUS_LLM_MODEL = ""
# The most calls in a job, over all its runs.
FOCUS_LLM_CALLS = 100
# Seconds after which a call is given up.
FOCUS_LLM_TIMEOUT = 60.0

# --- The object detector (LSOD and RAP)

# robust, or paper for LSOD as published.
FOCUS_DETECTOR = "robust"
# The least number of object lines on a relevant page.
FOCUS_MIN_OBJECTS: Annotated[int, Use.VERDICT] = 1
# The significance that a pattern needs to become a rule.
FOCUS_LSOD_ALPHA = 0.05
# How many of the most frequent words the rules may name.
FOCUS_LSOD_VOCABULARY = 100
# Learn further rules from each relevant page.
FOCUS_RAP = True
# The most lines that RAP keeps.
FOCUS_RAP_CAPACITY = 3000
# The most lines that RAP keeps from one site.
FOCUS_RAP_SITE_LINES = 100
# The least number of new lines before RAP derives the rules again.
FOCUS_RAP_INTERVAL = 50

# --- The crawl policy (YAFC)

# td, yafc, relevance, breadth or random.
FOCUS_POLICY: Annotated[str, Use.JOB] = "td"
# Your own function from an item to a reward in 0..1, or its import path.
FOCUS_REWARD = ""
# What a reward one link further on is worth; 0 turns look-ahead off.
FOCUS_DISCOUNT = 0.8
# The λ of yafc's TD(λ): how far back along a walk an error reaches.
FOCUS_LAMBDA = 0.7
# The step size of learning during the crawl.
FOCUS_LEARNING_RATE = 0.1
# The weight of td's bonus for links of a kind that it has seldom tried.
FOCUS_EXPLORATION = 0.1
# How many recent fetches the policy keeps to learn from.
FOCUS_REPLAY_SIZE = 1000
# Start td from the weights that come with the project.
FOCUS_PRETRAINED = True
# Keep learning during the crawl.
FOCUS_ONLINE_LEARNING = True
# How many words, the best by information gain, yafc reads.
FOCUS_YAFC_WORDS = 500
# yafc ignores words that occur in fewer pages.
FOCUS_YAFC_MIN_FREQUENCY = 3
# Whether yafc reads a word's presence, or else its count.
FOCUS_YAFC_BINARY = True
# How many links yafc's queue holds; 0 is no limit.
FOCUS_YAFC_FRONTIER = 5000
# How many root pages yafc walks from in `train --from-job`.
FOCUS_YAFC_ROOTS = 10
# How many walks start from each root.
FOCUS_YAFC_EPISODES = 1000
# How many links one walk follows.
FOCUS_YAFC_STEPS = 8
# How many of the best links are ranked in memory.
FOCUS_FRONTIER_SIZE: Annotated[int, Range(1)] = 30000
# Wait for a busy host rather than take a link worth under this share of its.
FOCUS_PATIENCE: Annotated[float, Range(0, 1)] = 0.8
# Parser processes; auto starts them once a core is full.
FOCUS_PROCESSES: Annotated[str, Range(0, 32)] = "auto"
# The same inputs and seed give the same model.
FOCUS_RANDOM_SEED = 0

# --- Politeness and safety

# A URL or e-mail address for the User-Agent, so that site owners can reach you.
FOCUS_CONTACT: Annotated[str, Use.FETCH] = ""
# Leave links alone that are marked nofollow.
FOCUS_OBEY_NOFOLLOW: Annotated[bool, Use.JOB] = True
# Do not export pages that are marked noindex.
FOCUS_OBEY_NOINDEX: Annotated[bool, Use.JOB] = True
# Seconds after which a robots.txt is fetched again.
FOCUS_ROBOTS_EXPIRY = 86400.0
# Seconds of rest for a host after a failure; it doubles with each further one.
FOCUS_BACKOFF: Annotated[float, Use.FETCH] = 1.0
# The most seconds to wait for a host; then it is set aside.
FOCUS_MAX_PAUSE: Annotated[float, Use.FETCH] = 600.0
# Seconds after which a slow or paused host is no longer waited for.
FOCUS_STALL = 3.0
# Private hosts or networks besides the seeds', or "all".
FOCUS_ALLOW_PRIVATE: Annotated[list[str], Use.FETCH] = []
# False if others choose the seeds: they may then not be private, and get no secret headers.
FOCUS_TRUST_SEEDS: Annotated[bool, Use.FETCH] = True
# Fruitless fetches in a row that close a group of URLs; 0 is never.
FOCUS_TRAP_LIMIT: Annotated[int, Use.JOB] = 20
# Crashes with a page in flight before it is set aside; 0 is never.
FOCUS_CRASH_LIMIT: Annotated[int, Use.JOB] = 3
# The most entries read from one sitemap or feed; 0 reads none.
FOCUS_SITEMAP_LIMIT: Annotated[int, Use.JOB] = 50000

# --- Sites behind a login

# Headers by host: a dict, JSON or a JSON file.
FOCUS_SITE_HEADERS: Annotated[dict[str, dict[str, str]], Use.FETCH] = {}
# A browser's cookies.txt. Each cookie goes to its own site alone.
FOCUS_COOKIES_FILE: Annotated[str, Use.FETCH] = ""

# --- Watching and sharing

# Seconds between progress lines and status files; 0 is none.
FOCUS_PROGRESS_INTERVAL = 10.0
# The Redis through which workers share a job.
FOCUS_REDIS_URL = ""
# The name of the shared job.
FOCUS_JOB = ""
# Seconds of silence after which a worker's pages are taken over.
FOCUS_WORKER_TIMEOUT: Annotated[float, Range(2)] = 30.0

# --- Scrapy's own settings: polite, safe and quiet

ROBOTSTXT_OBEY: Annotated[bool, Use.JOB, Use.ADD_ON] = True
DOWNLOAD_DELAY: Annotated[float, Use.JOB, Use.ADD_ON] = 1.0
DOWNLOAD_DELAY_JITTER: Annotated[float, Use.ADD_ON] = 0.0
CONCURRENT_REQUESTS: int = 16
CONCURRENT_REQUESTS_PER_DOMAIN: Annotated[int, Use.ADD_ON, Range(1)] = 1
USER_AGENT = "focused-crawler/0.1"
COOKIES_ENABLED = False
DOWNLOAD_VERIFY_CERTIFICATES: Annotated[bool, Use.ADD_ON] = True
DOWNLOAD_TIMEOUT: Annotated[float, Use.ADD_ON] = 60
DOWNLOAD_MAXSIZE: Annotated[int, Use.ADD_ON] = 16 * 1024 * 1024
URLLENGTH_LIMIT: Annotated[int, Use.JOB] = 4096
REDIRECT_MAX_TIMES: Annotated[int, Use.JOB] = 10
DEPTH_LIMIT: Annotated[int, Use.JOB] = 0
RETRY_TIMES: int = 2
TWISTED_DNS_RESOLVER = "scrapy.resolver.CachingHostnameResolver"  # The default knows no IPv6.
# With HTTPCACHE_ENABLED, an outage or a block would otherwise be kept for good.
HTTPCACHE_IGNORE_HTTP_CODES = [401, 403, 407, 408, 429, *range(500, 531)]
TELNETCONSOLE_ENABLED: Annotated[bool, Use.ADD_ON] = False
REMOTE_CONTROL_ENABLED: Annotated[bool, Use.ADD_ON] = False
LOG_LEVEL = "WARNING"
FEED_EXPORT_ENCODING = "utf-8"
CONCURRENT_ITEMS = 1  # A page gives one item, and Scrapy starts this many tasks for each response.

# --- The parts

BOT_NAME = "focused"
SPIDER_MODULES = ["crawler.spiders"]
COMMANDS_MODULE = "crawler.commands"
SCHEDULER: Annotated[str, Use.ADD_ON] = "crawler.scheduler.FocusedScheduler"
DOWNLOAD_HANDLERS = {
    "http": "crawler.handlers.BoundedDownloadHandler",
    "https": "crawler.handlers.BoundedDownloadHandler",
    **dict.fromkeys(["data", "file", "ftp", "s3"]),
}
DOWNLOADER_MIDDLEWARES = {
    "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
    "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware": None,
    "crawler.middlewares.robots.RobotsMiddleware": 100,
    "crawler.middlewares.identity.IdentityMiddleware": 310,
    "crawler.middlewares.conditional.ConditionalMiddleware": 520,
    "crawler.middlewares.rights.RightsMiddleware": 525,
    "crawler.extras.rendering.middleware.RenderMiddleware": 530,
    "crawler.middlewares.segment.SegmentMiddleware": 540,
    "crawler.middlewares.guard.AddressGuardMiddleware": 800,
}
SPIDER_MIDDLEWARES = {"crawler.middlewares.spider.FocusSpiderMiddleware": 1100}
ITEM_PROCESSOR: Annotated[str, Use.ADD_ON] = "crawler.pipelines.commit.CommittingPipelineManager"
ITEM_PIPELINES = {
    "crawler.pipelines.lsod.LsodPipeline": 10,
    "crawler.pipelines.ensemble.EnsemblePipeline": 20,
    "crawler.pipelines.screening.ScreeningPipeline": 30,
    "crawler.extras.teacher.pipeline.TeacherPipeline": 35,
    "crawler.pipelines.rap.RapPipeline": 40,
    "crawler.pipelines.selection.SelectionPipeline": 50,
}
EXTENSIONS = {
    "scrapy.extensions.feedexport.FeedExporter": None,
    "scrapy.extensions.logstats.LogStats": None,
    "scrapy.extensions.spiderstate.SpiderState": None,  # it would put a pickle in JOBDIR
    "crawler.extensions.scrapyd.Publisher": -20,
    "crawler.extensions.credentials.CredentialSender": -15,
    "crawler.job.Job": -10,
    "crawler.extensions.feeds.ResumingFeedExporter": 0,
    "crawler.extras.search.extension.SearchAgain": 5,
    "crawler.extensions.refresh.Refresh": 6,
    "crawler.extensions.monitor.Monitor": 10,
}
# The optional parts that are no Scrapy components. Each is imported when it is first needed.
CRAWLER_EXTRAS = {
    "pdf": "crawler.extras.pdf.PdfReader",
    "search": "crawler.extras.search.seeds.SeedFinder",
    "teacher": "crawler.extras.teacher.teacher.Teacher",
    "shared_store": "crawler.extras.redis.store.RedisStore",
    "mcp": "crawler.extras.mcp.server.serve",
    "agreement": "crawler.extras.redis.agreement.agree",
    "claim": "crawler.extras.redis.agreement.claim",
}
FEED_EXPORTERS = {
    "csv": "crawler.exporters.SafeCsvItemExporter",
    "xml": "crawler.exporters.SafeXmlItemExporter",
}
