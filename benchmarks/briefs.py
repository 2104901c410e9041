"""Further wordings of the stored webs' tasks, and topics that those webs do not cover."""

WORDINGS = {
    "travel": ["I'd love trip reports and accounts of holidays abroad.", "travelling"],
    "books": ["What people have been reading: literature, novels and non-fiction", "book reviews"],
    "security": ["Our team needs posts on hacking, malware and vulnerabilities.", "infosec"],
    "machine-learning": [
        "deep learning, neural networks and AI",
        "Find me articles about data science and machine learning.",
    ],
    "music": ["bands, albums and concerts", "I play guitar and want anything to do with music."],
    "linux": [
        "Linux system administration",
        "Help me find posts about Ubuntu, Debian and other Linux distributions",
    ],
    "recipes": ["recipes", "I want to know how to cook and bake things at home."],
    "computing": ["software development and IT", "technology"],
    "birds": ["ornithology", "I'm a birdwatcher. Give me pages on wild birds."],
    "elements": ["The goal is a database of the elements in chemistry."],
    "dinosaurs": ["My son is mad about prehistoric reptiles and dinosaurs."],
    "mathematics": ["As a tutor, I need algebra, geometry and number theory.", "maths"],
    "railways": ["rail transport", "Pages on locomotives, railway lines and stations, please."],
    "medicine": [
        "medical conditions",
        "I'm a nurse and need material on infections, drugs and the human body.",
    ],
    "writers": ["I'm putting together a list of novelists and poets.", "biographies of authors"],
    "food": ["things we eat and how they are farmed", "fruit, vegetables, cereals and drinks"],
    "war": ["armed conflicts", "Articles that describe a battle or a war"],
    "release-notes": ["What is new in each software version?", "changelogs"],
    "sql-commands": ["SQL statements"],
    "java-exceptions": ["exceptions"],
    "ml-examples": ["scikit-learn example scripts"],
    "kernel-networking": ["network drivers and protocols"],
    "apache-modules": ["Apache modules"],
    "courses": ["I want course pages with a syllabus, lectures and homework."],
    "faculty": ["faculty members"],
    "students": ["graduate students"],
}
ABSENT = [
    "wedding dresses",
    "tax returns",
    "video game consoles",
    "garden furniture",
    "electric cars",
    "dog training",
    "mortgage rates",
    "ice hockey",
    "knitting patterns",
    "world of warcraft",
    "power tools",
    "water parks",
    "space heaters",
    "star wars toys",
    "train your voice",
    "network marketing",
    "machine embroidery",
]
EXCLUSIONS = {
    "birds": {
        "penguins": "Penguin|penguin",
        "parrots": "arrot|Parakeet|Cockat|Macaw|Galah|Kaka|Ringneck",
        "ducks, geese or swans": "Duck|Goose|Swan|Mallard|Eider|Pochard|Wigeon|Shelduck",
        "reptiles or fish": "Tiktaalik",
    },
    "elements": {
        "noble gases": "/(Helium|Neon|Argon|Krypton|Xenon|Radon|Ununoctium)",
        "scientists or mining companies": "",
    },
    "dinosaurs": {"living animals, films or museums": ""},
    "mathematics": {"physics or the lives of famous people": ""},
    "railways": {
        "underground and metro systems": "Metro|Underground|Subway|Rapid_Transit|RER",
        "steam locomotives": r"/\d-\d-\d|John_Bull|Novelty|PRR_M1|1225|4449|Lion|Timken|Judah",
        "cities, roads or ships": "",
    },
    "medicine": {
        "cancer": "[Cc]ancer|carcinoma",
        "the eye": "Cataract|Cornea|/Eye|Lens|Orbit|Pupil|Retina|blindness|stereogram",
        "animals or history": "",
    },
    "writers": {"kings, painters or films": ""},
    "food": {
        "fruit": "Apple|Apricot|Avocado|Banana|Citrus|Durian|Fruit|lime|Lemon|Mango|Plum|Coconut.h",
        "vegetable oils": "_oil|Canola",
        "places or wild animals": "",
    },
    "war": {
        "nuclear weapons": "[Nn]uclear|Trinity|Bomba|Able_Archer",
        "medals and honours": "Medal|Order_of|Hero_of|Victoria_Cross|Virtuti",
        "countries or politicians": "",
    },
}
"""By task: what a brief might leave out, and a model-labelled pattern for those pages' URLs."""
