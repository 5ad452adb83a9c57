"""The small words of each language, written by a language model. `_` joins the words of a phrase."""

from collections.abc import Mapping
from dataclasses import dataclass, field

COLOURS = ("black", "white", "grey", "brown", "red", "orange", "yellow", "green", "blue", "purple", "pink")


@dataclass(frozen=True)
class Language:
    """Each string is a list of words, parted by spaces."""

    code: str
    name: str
    denials: str
    """What follows one of these is not in the photo. The first is the plain `without`."""
    ands: str = ""
    ors: str = ""
    fillers: str = ""
    """Articles and the like, which say nothing."""
    links: str = ""
    """Prepositions and the like, which relate things to each other."""
    pictures: str = ""
    chatter: str = ""
    """Words that are addressed to us."""
    modifiers: str = ""
    """Words that tell of the thing after them, and so are no names."""
    occasions: str = ""
    """Words that add nothing to a name or a date: `our trip to Paris`."""
    shared: str = ""
    """Words that English has too, and that follow a small word which English has too: `gato no sofa`."""
    colours: str = ""
    """A pattern for each of `COLOURS`."""
    rewrites: Mapping[str, str] = field(default_factory=dict)
    """Patterns for negations of other shapes → the same as a denial and its object. A comma ends the object."""
    unclear: str = ""
    """A pattern for negations whose object cannot be told."""
    things: Mapping[str, str] = field(default_factory=dict)
    """An English word → this language's for it, where the model would mistake them or English has the same spelling."""
    capitalises_nouns: bool = False


ENGLISH = Language(
    "en",
    "English",
    denials="without no not except nor neither excluding minus w/o",
    ands="and but &",
    ors="or",
    fillers="a an the any some my our his her its their your this these those all every other another is are was were "
    "be being been it there that which who where a_couple_of couple_of a_bunch_of bunch_of a_lot_of lots_of as_well "
    "i we you me do does did only just both either",
    links="of in on at by to from with near for while as into onto over under above below behind beside between "
    "around inside outside during through across along against among beneath underneath atop up down off out past "
    "toward towards has have having got show shows showing contain contains containing include includes including "
    "featuring next_to close_to in_front_of on_top_of in_the_middle_of",
    pictures="photo photos photograph photographs picture pictures image images pic pics",
    chatter="please find show_me give_me find_me search_for looking_for i_want where's i'm i'd_like i've want took "
    "taken located made_in "
    "shot_in shot_on shot_with shot_at shot_by in_it in_them on_it "
    "in_the_photo in_the_picture in_sight",
    modifiers="big large huge giant small little tiny tall short long old young new dark bright happy sad good best "
    "one two three four five six seven eight nine ten many several few golden silver wooden african american arabic "
    "asian australian belgian brazilian british canadian chinese danish dutch egyptian english european french german "
    "gothic greek hawaiian indian irish italian japanese korean mediterranean mexican moroccan persian polish "
    "portuguese roman russian scandinavian scottish siamese spanish swedish swiss thai turkish victorian vietnamese",
    occasions="trip trips holiday holidays vacation visit stay weekend time moments memories",
    colours="black white gr[ae]y brown red orange yellow green blue purple|violet pink",
    rewrites={
        r"\b(?:nobody|no[- ]?one)(?: else)?(?: around| there)?\b": "no person",
        r"\b(?:is|are|was|were|does|do|did|has|have)n['’]?t\b": "not",
        r"\b(?:cannot|can['’]?t) (?:see|be seen)\b": "not",
        r"\b(?:any|some)(?:one|body)(?: else)?\b": "a person",
        r"\b(?:all (\w+)|everything|anything) (?:but|besides)\b(?! (?:no|not|without|with)\b)": r"\1 without",
        r"\b(\w+s) besides (?=\w+s\b)": r"\1 without ",
        r"\b(\w+)-free\b|\bnon-(\w+)": r"no \1\2,",
        r"\b(?:(?:free|empty|devoid|instead) of|lacking|except for|apart from|other than|rather than)\b": "without",
    },
)

ENGLISH_NOUNS_IN_ING = frozenset(
    "awning building bunting carving ceiling clothing drawing duckling dumpling earring evening frosting handwriting "  # noqa: SIM905
    "king lightning meeting molding morning painting piercing pudding railing ring scaffolding seedling spring "
    "starling string swing thanksgiving thing wedding wing".split()
)
"""Other words with that ending are verbs."""

# A tie goes to the earlier language: `gato no jardim` is Portuguese.
LANGUAGES = (
    ENGLISH,
    Language(
        "de",
        "German",
        denials="ohne kein keine keinen keinem keiner keines nicht außer ausser weder",
        ands="und aber",
        ors="oder",
        fillers="der die das den dem des ein eine einen einem einer eines mein meine meinen meinem unser unsere alle "
        "ist sind noch",
        links="im in am an auf mit bei beim von vom vor hinter neben unter über aus zu zum zur nach durch für um",
        pictures="foto fotos bild bilder",
        chatter="zeige zeig zeige_mir zeig_mir suche bitte",
        colours=r"schwarz(?:e.?)? wei(?:ß|ss)(?:e.?)? grau(?:e.?)? braun(?:e.?)? rot(?:e.?)? orange(?:ne.?)? "
        r"gelb(?:e.?)? grün(?:e.?)? blau(?:e.?)? lila|violett(?:e.?)? rosa|pink(?:e.?)?",
        rewrites={r"\bniemand(?:en|em)?\b": "keine Menschen", r"\b(weder .+?) noch\b": r"\1 oder"},
        things={
            "person": "mensch menschen leute personen",
            "child": "kind kinder kindern",
            "boat": "boot",
            "bathroom": "bad",
            "hat": "hut",
            "lake": "see",
            "skirt": "rock",
            "wall": "wand",
            "pants": "hose",
            "stove": "herd",
            "animal": "tier",
        },
        capitalises_nouns=True,
    ),
    Language(
        "fr",
        "French",
        denials="sans pas aucun aucune sauf ni",
        ands="et mais",
        ors="ou",
        fillers="le la les un une des de du mon ma mes notre nos son sa ses qui est sont il y",
        links="dans sur sous avec à au aux en devant derrière près chez par pour entre",
        pictures="photo photos image images",
        chatter="montre-moi cherche",
        colours=r"noire?s? blanc(?:he)?s? grise?s? marron|brune?s? rouges? oranges? jaunes? verte?s? bleue?s? "
        r"violet(?:te)?s? roses?",
        rewrites={r"\bn(?:e |['’])(\w+) pas\b": r"pas \1"},
        things={
            "person": "personne personnes gens",
            "cat": "chat chats",
            "bread": "pain",
            "oven": "four",
            "arm": "bras",
            "room": "pièce",
            "map": "carte",
        },
    ),
    Language(
        "pt",
        "Portuguese",
        denials="sem não nenhum nenhuma exceto nem",
        ands="e mas",
        ors="ou",
        fillers="o a os as um uma uns umas meu minha meus minhas que está estão é há",
        links="no na nos nas num numa em de do da dos das com ao à sobre sob por pelo pela para perto entre",
        pictures="foto fotos imagem imagens",
        shared="sofa hotel bar mar metro shopping piano hospital festival sol zoo taxi tapete",
        colours=r"pret[oa]s? branc[oa]s? cinza|cinzent[oa]s? marrom|castanh[oa]s? vermelh[oa]s? laranja "
        r"amarel[oa]s? verdes? azu(?:l|is) rox[oa]s? rosa",
        rewrites={r"\b(?:sem )?ninguém\b": "sem pessoas"},
        things={"person": "pessoa pessoas gente"},
    ),
    Language(
        "es",
        "Spanish",
        denials="sin no ningún ninguna excepto ni",
        ands="y e pero",
        ors="o u",
        fillers="el la los las un una unos unas mi mis su sus que es son está están hay",
        links="en de del con al a sobre bajo por para entre junto cerca delante detrás",
        pictures="foto fotos imagen imágenes",
        chatter="muéstrame busca",
        colours=r"negr[oa]s? blanc[oa]s? gris(?:es)? marr[oó]n(?:es)? roj[oa]s? naranjas? amarill[oa]s? verdes? "
        r"azul(?:es)? morad[oa]s? rosas?",
        rewrites={r"\b(?:sin )?nadie\b": "sin personas"},
        things={
            "person": "persona personas gente",
            "bread": "pan",
            "foot": "pie pies",
            "sand": "arena",
            "potato": "papa",
        },
    ),
    Language(
        "it",
        "Italian",
        denials="senza non nessun nessuna tranne né",
        ands="e ed ma",
        ors="o oppure",
        fillers="il lo la i gli le un uno una mio mia miei che è sono",
        links="in di del della dei delle con al alla a su sul sulla sotto nel nella nei tra fra da dal per vicino",
        pictures="foto immagine immagini",
        colours=r"ner[oaie] bianc(?:[oa]|h[ie]) grigi[oae]? marron[ei] ross[oaie] arancion[ei] giall[oaie] verd[ei] "
        r"blu|azzurr[oaie] viola rosa",
        rewrites={r"\b(?:senza )?nessuno\b": "senza persone"},
        things={"person": "persona persone gente", "dog": "cane", "room": "camera", "bee": "ape", "car": "macchine"},
    ),
    Language(
        "nl",
        "Dutch",
        denials="zonder geen niet behalve",
        ands="en maar",
        ors="of",
        fillers="de het een mijn onze die dat is zijn er",
        links="in op met aan bij van voor achter naast onder boven uit naar door",
        pictures="foto foto's afbeelding",
        colours=r"zwarte? wit(?:te)? grij(?:s|ze) bruine? rood|rode oranje geel|gele groene? blauwe? paarse? roze",
        things={"person": "mens mensen", "boat": "boot", "bear": "beer", "lake": "meer", "cow": "koe"},
    ),
    Language(
        "ru",
        "Russian",
        denials="без не нет кроме ни немає крім",
        ands="и но і та",
        ors="или або",
        fillers="мой моя мои наш наша который которая где",
        links="в во на с со у под над за около возле перед по из к з біля",
        pictures="фото фотографии фотография",
        rewrites={r"^(\w+) нет\b(?= в | на |$)": r"нет \1,"},
        colours=r"ч[её]рн\w\w+ бел(?:ы\w+|ая|ое|о[йм]|ую) сер(?:ы\w+|ая|ое|о[йм]|ую) коричнев\w+ красн\w\w+ "
        r"оранжев\w+ ж[её]лт\w\w+ зел[её]н\w\w+ син(?:и\w|яя|ее|е[йм]|юю) фиолетов\w+ розов\w\w+",
        things={
            "person": "люди людей человек человека",
            "car": "машина машины машин автомобилей",
            "child": "дети детей",
            "dog": "собак собаки",
            "cat": "кошек кошки кота котов",
        },
    ),
    Language("pl", "Polish", "bez nie oprócz ani", "i oraz", "lub albo", links="w we na z ze pod nad przy przed za"),
    Language("cs", "Czech", "bez beze kromě ani", "a", "nebo", links="v ve na s se pod nad u před za"),
    Language("sv", "Swedish", "utan inga ingen inget inte", "och", "eller", "en ett", "i på med vid under över av"),
    Language("da", "Danish", "uden ingen ikke", "og", "eller", "en et", "i på med ved under over af"),
    Language("no", "Norwegian", "uten ingen ikke", "og", "eller", "en et ei", "i på med ved under over av"),
    Language("fi", "Finnish", "ilman ei", "ja", "tai"),
    Language("ro", "Romanian", "fără fara nu", "și si", "sau", "un o", "în pe cu la sub de din"),
    Language("ca", "Catalan", "sense", "i", "o", "el la els les un una", "amb al a de del"),
    Language("el", "Greek", "χωρίς χωρις όχι δεν", "και", "ή", "ο η το ένα μια", "με σε στο στη στην στον"),
    Language("id", "Indonesian", "tanpa tidak bukan", "dan", "atau", "yang ada", "di dengan pada dari"),
    Language("vi", "Vietnamese", "không_có không", "và", "hoặc", "một những các", "trong trên với ở dưới"),
    Language("sw", "Swahili", "bila"),
    Language("ar", "Arabic", "بدون بلا دون لا ليس غير", "و", "أو", links="في على مع من تحت فوق"),
    Language("fa", "Persian", "بدون", "و", "یا", links="در روی با از زیر"),
    Language("he", "Hebrew", "בלי ללא אין לא", ors="או", links="עם על של ליד מתחת"),
    Language("hu", "Hungarian", "nem nincs", "és", "vagy", "a az egy", rewrites={r"(\w+) nélküli?\b": r"nincs \1,"}),
    Language(
        "tr",
        "Turkish",
        "hariç",
        "ve",
        "veya",
        "bir",
        "ile",
        rewrites={r"(\w+) (?:olmayan|olmadan|yok|hariç)\b": r"hariç \1,", r"(\w{3,})s[ıiuü]z(?= \w)": r"hariç \1,"},
        unclear=r"\bdeğil|m[ae]y[ae]n\b",
    ),
    Language(
        "hi",
        "Hindi",
        "बग़ैर",
        "और",
        "या",
        links="में पर का की के",
        rewrites={r"बिना (\S+) (?:के|की|का|वाल\S+)|(\S+) के (?:बिना|बगैर)": r"बग़ैर \1\2,", "बिना": "बग़ैर"},
        unclear="नहीं",
    ),
    Language(
        "ko",
        "Korean",
        "제외",
        ors="또는",
        colours=r"검은색?|검정색? 흰색?|하얀색? 회색 갈색 빨간색? 주황색 노란색? 초록색?|녹색 파란색? 보라색 분홍색?",
        rewrites={r"(\w+?)[가을를]? ?(?:없는|없이|없음|빼고|제외한?)": r"제외 \1,"},
        unclear=r"않|아닌|없|(?<!\S)안 ",
        things={"person": "사람 사람이 사람들 사람들이", "car": "차 자동차"},
    ),
    Language(
        "ja",
        "Japanese",
        "なし",
        "と",
        "や",
        pictures="写真 画像",
        colours="黒い 白い 灰色の? 茶色[いの] 赤い オレンジ色?の 黄色[いの] 緑色?の 青い 紫色?の ピンク色?の",
        rewrites={
            r"(?:(?<=\w)[のでには])?([^\s、のでにはがも]+?)(?:[のがも](?:[写映]って)?(?:い|居)?(?:ない|無い|いません|ありません)"
            r"|(?:なし|無し|抜き|以外)の?)": r" なし \1, ",
            r"(\d{4}年(?:\d+月(?:\d+日)?)?)の(?=\w)": r"\1 ",
            r"(?<=なし )([^\s,]+?)[とや](?=[^\s,])": r"\1 や ",
        },
        unclear="(?<![少危汚])ない|ません",
        things={"person": "人 人々 人間 誰"},
    ),
    Language(
        "zh",
        "Chinese",
        "没有",
        "和",
        "或",
        pictures="照片 图片 圖片",
        colours="黑色的? 白色的? 灰色的? 棕色的? [红紅]色的? 橙色的? "
        "[黄黃]色的? [绿綠]色的? [蓝藍]色的? 紫色的? 粉[红紅]?色的?",
        rewrites={
            r"(?:[没沒]有|不[含带帶要]|不包[括含]|除了|[无無](?=人(?![机機])))([^\s的，,]+)[的，]?": r" 没有 \1, ",
            r"(\d{4}年(?:\d+月(?:\d+日)?)?)的(?=\w)": r"\1 ",
            r"(?<=没有 )([^\s,]+?)[和或与與、](?=[^\s,])": r"\1 或 ",
        },
        unclear="[没沒](?!有)|不(?![锈鏽同倒])",
        things={"person": "人 人们 行人"},
    ),
    Language("th", "Thai", "ไม่มี", rewrites={r"(?:ที่)?(?:ไม่มี|ปราศจาก) ?(\S+)": r" ไม่มี \1,"}, unclear="ไม่(?!มี)"),
)
