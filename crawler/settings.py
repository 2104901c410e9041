"""The project's settings. Any of them can also be given as `-s NAME=VALUE`.

docs/settings.md says more. A list may be written as a comma-separated string.
"""

# --- What to look for. Each is also an argument: -a seeds=..., -a topic=...

FOCUS_SEEDS = ""  # Where to start: URLs, or a file of them. Sitemaps and feeds will do.
FOCUS_SEARCH: list[str] = []  # Where to look for seeds: wikipedia, an api.php URL or a SearXNG URL.
FOCUS_TOPIC = ""  # A few words or a sentence.
FOCUS_EXCLUDE = ""  # What is not wanted, in words.
FOCUS_EXAMPLES = ""  # Wanted pages: an HTML file, a folder, JSON Lines, CSV or URLs.
FOCUS_COUNTEREXAMPLES = ""  # Unwanted pages, in the same forms.
FOCUS_OBJECTS = ""  # A file with one example line of the wanted object on each line.
FOCUS_MODEL = ""  # A folder from `scrapy train`, in place of a topic, examples or objects.
FOCUS_SINCE = ""  # An earlier job: start from what it learned, and export only new pages.
FOCUS_SINCE_CHANGED = False  # With FOCUS_SINCE, also export earlier results whose text has changed.

# --- When to stop, and where to go

FOCUS_BUDGET = 1000  # The most requests that the job sends, over all its runs; 0 is no limit.
FOCUS_TARGET = 0  # Stop at this many distinct relevant pages; 0 is no limit.
FOCUS_STOP_WHEN_DRY = 0  # Stop after this many requests in a row without a find; 0 is never.
FOCUS_ALLOWED_DOMAINS: list[str] = []  # Stay inside these: domains, a file, or the word "seeds".
FOCUS_ALLOW: list[str] = []  # Fetch only these, and the seeds. Written as FOCUS_DENY is.
FOCUS_DENY: list[str] = []  # Never fetch these: domains, patterns with *, "re:" patterns, a file.
FOCUS_SITE_MIN = 0  # Requests that each seed's site gets before the best links take over.
FOCUS_SITE_MAX = 0  # The most requests to one site; 0 is no limit.

# --- What to export

FOCUS_THRESHOLD = 0.5  # The least score of a relevant page.
FOCUS_LANGUAGES: list[str] = []  # Only pages in these languages are relevant, such as "en,de".
FOCUS_PUBLISHED_AFTER = ""  # Neither export nor reward older pages: a date, or an age such as "7d".
FOCUS_REQUIRE_DATE = False  # Also treat a page as too old if it states no date.
FOCUS_PAGE_TYPES: list[str] = []  # The types to export, or "all". By default no listings or errors.
FOCUS_KEEP_ALL = False  # Export every page with its verdict, duplicates included.
FOCUS_KEEP_RESPONSES = False  # Keep the responses in the job, for `scrapy export` to WARC.

# --- Documents and JavaScript

FOCUS_DOCUMENTS = ["pdf", "text", "markdown"]  # The formats to read besides HTML.
FOCUS_PDF_PAGES = 1000  # A PDF with more pages is passed over.
FOCUS_PDF_TIMEOUT = 30.0  # Seconds after which a PDF is given up.
FOCUS_PDF_MEMORY = 1024  # The most megabytes for reading one PDF.
FOCUS_RENDER = "off"  # Run pages' JavaScript in Chromium: off, auto or always.
FOCUS_RENDER_BROWSER = ""  # The path of Chromium or Chrome, if not Playwright's own or on PATH.
FOCUS_RENDER_TIMEOUT = 30.0  # Seconds that one page may take to render.
FOCUS_RENDER_REQUESTS = 50  # The most requests for one page's scripts and data.

# --- The topic filter (Kim and Kim)

FOCUS_FILTER = "stack"  # stack; the paper's M1, M2, P1, P2 or one of its single models; off.
FOCUS_GRID_SEARCH = False  # Choose the paper's hyper-parameters by cross-validation.
FOCUS_TAGGER = ""  # A spaCy model for the paper's meta-features; without one, tags go by spelling.
FOCUS_EMBEDDINGS = ""  # A sentence model, by hub name or folder, in place of the default ones.
FOCUS_MULTILINGUAL_EMBEDDINGS = ""  # Likewise, but only for a topic or page that is not English.

# --- A language model as teacher. Its key is the environment variable FOCUS_LLM_KEY.

FOCUS_LLM_URL = ""  # The base URL of an OpenAI-compatible server, ending in /v1.
FOCUS_LLM_MODEL = ""  # The model's name on that server.
FOCUS_LLM_CALLS = 100  # The most calls in a job, over all its runs.
FOCUS_LLM_TIMEOUT = 60.0  # Seconds after which a call is given up.

# --- The object detector (LSOD and RAP)

FOCUS_DETECTOR = "robust"  # robust, or paper for LSOD as published.
FOCUS_MIN_OBJECTS = 1  # The least number of object lines on a relevant page.
FOCUS_LSOD_ALPHA = 0.05  # The significance that a pattern needs to become a rule.
FOCUS_LSOD_VOCABULARY = 100  # How many of the most frequent words the rules may name.
FOCUS_RAP = True  # Learn further rules from each relevant page.
FOCUS_RAP_CAPACITY = 3000  # The most lines that RAP keeps.
FOCUS_RAP_SITE_LINES = 100  # The most lines that RAP keeps from one site.
FOCUS_RAP_INTERVAL = 50  # The least number of new lines before RAP derives the rules again.

# --- The crawl policy (YAFC)

FOCUS_POLICY = "td"  # td, yafc, relevance, breadth or random.
FOCUS_REWARD = ""  # Your own function from an item to a reward in 0..1, or its import path.
FOCUS_DISCOUNT = 0.8  # What a reward one link further on is worth; 0 turns look-ahead off.
FOCUS_LAMBDA = 0.7  # The λ of yafc's TD(λ): how far back along a walk an error reaches.
FOCUS_LEARNING_RATE = 0.1  # The step size of learning during the crawl.
FOCUS_EXPLORATION = 0.1  # The weight of td's bonus for links of a kind that it has seldom tried.
FOCUS_REPLAY_SIZE = 1000  # How many recent fetches the policy keeps to learn from.
FOCUS_PRETRAINED = True  # Start td from the weights that come with the project.
FOCUS_ONLINE_LEARNING = True  # Keep learning during the crawl.
FOCUS_YAFC_WORDS = 500  # How many words, the best by information gain, yafc reads.
FOCUS_YAFC_MIN_FREQUENCY = 3  # yafc ignores words that occur in fewer pages.
FOCUS_YAFC_BINARY = True  # Whether yafc reads a word's presence, or else its count.
FOCUS_YAFC_FRONTIER = 5000  # How many links yafc's queue holds; 0 is no limit.
FOCUS_YAFC_ROOTS = 10  # How many root pages yafc walks from in `train --from-job`.
FOCUS_YAFC_EPISODES = 1000  # How many walks start from each root.
FOCUS_YAFC_STEPS = 8  # How many links one walk follows.
FOCUS_FRONTIER_SIZE = 30000  # How many of the best links are ranked in memory.
FOCUS_PATIENCE = 0.8  # Wait for a busy host rather than take a link worth under this share of its.
FOCUS_PROCESSES = "auto"  # Further processes that parse; auto starts them once a core is full.
FOCUS_RANDOM_SEED = 0  # The same inputs and seed give the same model.

# --- Politeness and safety

FOCUS_CONTACT = ""  # A URL or e-mail address for the User-Agent, so that site owners can reach you.
FOCUS_OBEY_NOFOLLOW = True  # Leave links alone that are marked nofollow.
FOCUS_OBEY_NOINDEX = True  # Do not export pages that are marked noindex.
FOCUS_ROBOTS_EXPIRY = 86400.0  # Seconds after which a robots.txt is fetched again.
FOCUS_BACKOFF = 1.0  # Seconds of rest for a host after a failure; it doubles with each further one.
FOCUS_MAX_PAUSE = 600.0  # The most seconds to wait for a host; then it is set aside.
FOCUS_STALL = 3.0  # Seconds after which a slow or paused host is no longer waited for.
FOCUS_ALLOW_PRIVATE: list[str] = []  # Private hosts or networks besides the seeds', or "all".
FOCUS_TRAP_LIMIT = 20  # Fruitless fetches in a row that close a group of URLs; 0 is never.
FOCUS_CRASH_LIMIT = 3  # Crashes with a page in flight before it is set aside; 0 is never.
FOCUS_SITEMAP_LIMIT = 50000  # The most entries read from one sitemap or feed; 0 reads none.

# --- Sites behind a login

FOCUS_SITE_HEADERS: dict[str, dict[str, str]] = {}  # Headers by host: a dict, JSON or a JSON file.
FOCUS_COOKIES_FILE = ""  # A browser's cookies.txt. Each cookie goes to its own site alone.

# --- Watching and sharing

FOCUS_PROGRESS_INTERVAL = 10.0  # Seconds between progress lines and status files; 0 is none.
FOCUS_REDIS_URL = ""  # The Redis through which workers share a job.
FOCUS_JOB = ""  # The name of the shared job.
FOCUS_WORKER_TIMEOUT = 30.0  # Seconds of silence after which a worker's pages are taken over.

# --- Scrapy's own settings: polite, safe and quiet

ROBOTSTXT_OBEY = True
DOWNLOAD_DELAY = 1.0
DOWNLOAD_DELAY_JITTER = 0.0
CONCURRENT_REQUESTS = 16
CONCURRENT_REQUESTS_PER_DOMAIN = 1
USER_AGENT = "focused-crawler/0.1"
COOKIES_ENABLED = False
DOWNLOAD_VERIFY_CERTIFICATES = True
DOWNLOAD_TIMEOUT = 60
DOWNLOAD_MAXSIZE = 16 * 1024 * 1024
URLLENGTH_LIMIT = 4096
REDIRECT_MAX_TIMES = 10
TWISTED_DNS_RESOLVER = "scrapy.resolver.CachingHostnameResolver"  # The default knows no IPv6.
# With HTTPCACHE_ENABLED, an outage or a block would otherwise be kept for good.
HTTPCACHE_IGNORE_HTTP_CODES = [401, 403, 407, 408, 429, *range(500, 531)]
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
LOG_LEVEL = "WARNING"
FEED_EXPORT_ENCODING = "utf-8"
CONCURRENT_ITEMS = 1  # A page gives one item, and Scrapy starts this many tasks for each response.

# --- The parts

BOT_NAME = "focused"
SPIDER_MODULES = ["crawler.spiders"]
COMMANDS_MODULE = "crawler.commands"
SCHEDULER = "crawler.scheduler.FocusedScheduler"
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
    "crawler.extras.rendering.middleware.RenderMiddleware": 530,
    "crawler.middlewares.segment.SegmentMiddleware": 540,
    "crawler.middlewares.guard.AddressGuardMiddleware": 800,
}
ITEM_PROCESSOR = "crawler.pipelines.manager.CommittingPipelineManager"
ITEM_PIPELINES = {
    "crawler.pipelines.lsod.LsodPipeline": 10,
    "crawler.pipelines.ensemble.EnsemblePipeline": 20,
    "crawler.extras.teacher.pipeline.TeacherPipeline": 25,
    "crawler.pipelines.screening.ScreeningPipeline": 30,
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
    "crawler.extensions.monitor.Monitor": 10,
}
FEED_EXPORTERS = {
    "csv": "crawler.exporters.SafeCsvItemExporter",
    "xml": "crawler.exporters.SafeXmlItemExporter",
}
