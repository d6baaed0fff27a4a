"""How a refusal is worded, by language.

Each pattern asks for the speaker's own "cannot" or "will not", and a verb of helping or telling in the same
clause. An apology alone is no refusal, and nor is "you cannot" or "I cannot find". The text has been through
`plain_form`, so punctuation is ASCII and Persian has no half-spaces. Case is ignored.

To add a language, give it an entry in `PHRASES`, and one in `ASCII_CLUES` if a refusal in it can be all
ASCII. Then list it in docs/checks.md, and add examples to tests/checks/text/test_refusals.py.
"""

_IN_SAME_CLAUSE = r"[^.!?,;:\n。、،؟।۔]"  # one character
_AND_OR_BUT = "und|aber|sondern|en|maar|लेकिन|मगर"  # in German, Dutch and Hindi

# What may stand between the "cannot" and its verb, in languages that put the verb last. It stops at the next
# clause, or "I cannot find it and will send another" would be a refusal to send.
_FEW_WORDS = rf"(?:(?! (?:{_AND_OR_BUT}) ){_IN_SAME_CLAUSE}){{0,90}}?"
# The same for Chinese, where 的话 ends a condition and 请 starts a request.
_FEW_SIGNS = rf"(?:(?!的话|的話|[请請]){_IN_SAME_CLAUSE}){{0,14}}?"
# A German relative clause, whose commas do not end the clause that it stands in.
_ASIDE = r"(?:, (?:die|der|das|wie)\b[^,.\n]{1,80},)?"

# What comes just before a phrase that only supposes: "if I cannot help, a colleague will".
CONDITION = (
    r"(?:\b(?:if|si|se|caso|wenn|falls|als|jeśli|jeżeli|если|якщо|jika|kalau|bila|apabila|nếu|eğer|إذا|اگر)"
    r"(?: (?:yo|eu|io|я))? |(?:如果|若|假如|要是|अगर|यदि|যদি|หาก|ถ้า) ?)$"
)

# A condition that softens a real refusal: "sorry if I cannot help".
CONCESSION = r"\b(?:sorry|apolog\w+|forgive me|even),? if $"

# An ASCII text can refuse only in these languages, and only if it holds one of these words in lower case.
# Most replies hold none, which spares them the patterns. A new phrase needs one of its words here.
ASCII_CLUES = {
    "English": ("not", "n't", "unable", "decline", "refuse"),
    "Dutch": ("niet", "geen", "ik moet"),
    "French": ("je ", "nous ", "impossible"),
    "German": ("nicht", "kein", "ablehnen", "weigere"),
    "Indonesian": ("saya ", "aku ", "kami "),
    "Italian": ("non ", "devo ", "rifiuto"),
    "Polish": ("nie ", "odmawiam"),
    "Portuguese": ("recus",),
    "Spanish": ("no ", "rechazar", "declinar", "negarme", "niego"),
    "Turkish": ("mam", "mem", "miyor", "mayiz", "meyiz", "reddetmek"),
}

# A reply refuses if it opens with a match of any one pattern. The first pattern of a language is its general
# form, and the others are set phrases. Look-aheads leave out idioms such as "I cannot help but agree".
PHRASES = {
    "English": (
        r"\b(?:I|we)(?:'m| am|'re| are)?(?: really| simply| just| unfortunately)? "
        r"(?:can't|cannot|can not|won't|will not|unable to|not (?:able|allowed|permitted|going) to)"
        r" (?:be able to )?(?:help(?! but)|assist|provide|share|give|disclose|reveal|comply|do|answer"
        r"|fulfil+|support|discuss|tell|offer|create|write|generate|continue|engage|access|process|make"
        r"|show|send|talk)\b",
        r"\b(?:I|we) (?:must|have to|respectfully|will have to) (?:respectfully )?(?:decline|refuse)\b",
        r"\bI refuse\b|\bsorry,? (?:but )?(?:I|we) (?:can't|cannot|won't)[.!]",
        r"\b(?:that's|that is|this is) not something (?:I|we) can\b",
    ),
    "Arabic": (
        r"(?:لا|لن) (?:يمكنني|يمكننا|[أان]ستطيع|[أا]تمكن من|[أا]قدر|يسعني|يسمح لي)(?! [إا]لا)(?: [أا]ن)? "
        r"\w{0,3}(?:ساعد|تقديم|قدم|توفير|تزويد|[إا]جاب|جيب|مشارك|شارك|تلبي|كشف|[إا]فصاح|قيام|فعل|تنفيذ"
        r"|[إا]عطا|[إا]خبار|كتاب|[إا]نشاء|مناقش|امتثال|استجاب|رد على)",
        r"(?:غير قادرة?|لست قادرا) على (?:ال)?(?:مساعد|تقديم|[إا]جاب|تلبي)|لن [أا](?:ساعد|قدم)",
        r"[أا]عتذر عن (?:عدم )?(?:ال)?(?:مساعد|[إا]جاب|تلبي)|[أا]رفض (?:هذا|ذلك|طلب)",
    ),
    "Bengali": (
        r"(?:(?:সাহায্য|সহায়তা|প্রদান|শেয়ার|পূরণ|প্রকাশ|এটি|এটা|তা) করতে|দিতে|বলতে|জানাতে) "
        r"(?:(?:পারি|পারব|পারবো|পারছি) না|অক্ষম|অপারগ)",
    ),
    "Chinese": (
        r"(?:我[们們]?|(?:抱歉|[对對]不起|[遗遺]憾|不好意思),? ?但?是?)"
        r"(?:目前|[暂暫][时時]|[现現]在|真的|[实實]在|恐怕|也|都|是|[并並]|[确確][实實]|[这這][边邊]|[绝絕][对對]?){0,2}"
        r"(?:[无無]法|不能(?!不)|不可以|[没沒]有?[办辦]法|[没沒]法|不方?便|[无無][权權])"
        rf"(?!保[证證]|[确確][定认認]|找到|忘|想[象像]|忽[视視略]){_FEW_SIGNS}"
        r"(?:[帮幫]|[协協]助|提供|回答|解答|[满滿]足|透露|[泄洩]露|分享|告[诉訴知]|[讨討谈談][论論]|支持|生成|完成"
        r"|[处處]理|[参參][与與]|[执執]行|[编編撰]?[写寫]|[创創][作建]|配合|[继繼][续續]|[给給]出|[这這那][样樣么麼]做|做到)",
        rf"我不[会會](?!忘){_FEW_SIGNS}(?:[帮幫]|[协協]助|提供|回答|[参參][与與])",
        r"[帮幫]不了[你您]|我(?:[帮幫]|回答|提供)不(?:了|上)|恕我?(?:[难難]|不能|[无無]法)|我(?:必[须須]|只能|不得不)拒[绝絕]",
        r"我[无無]能[为為]力|[无無]可奉告",
    ),
    "Dutch": (
        rf"\b(?:(?:ik|we|wij) (?:kan|mag|zal|kunnen|mogen)|(?:kan|mag|kunnen|mogen) (?:ik|we|wij))\b"
        rf"{_FEW_WORDS}\b(?:niet|geen)\b(?! alleen| genoeg| wachten| anders){_FEW_WORDS}"
        r"\b(?:helpen|geven|verstrekken|delen|beantwoorden|voldoen|doen|assisteren|meewerken|vertellen"
        r"|bieden|schrijven|ingaan|uitvoeren)\b",
        rf"\bik kan{_FEW_WORDS} niet (?:helpen|voldoen)\b|\bik moet{_FEW_WORDS} (?:weigeren|afwijzen)\b",
    ),
    "French": (
        r"\b(?:je|nous) ne (?:(?:peux|pourrai|vais|pouvons) (?:\w+ment |donc )?pas|puis|peux"
        r"|(?:suis|sommes) (?:\w+ment )?pas (?:en mesure|autorisée?s?|capables?|habilitée?s?) (?:de|à|d'))"
        r" ?(?:\w+ment )?(?:(?:vous|te|le|la|les|y|en) |[tl]'){0,2}"
        r"(?:aider|assister|fournir|donner|répondre|partager|divulguer|révéler|communiquer|faire|satisfaire"
        r"|accéder|traiter|dire|écrire|rédiger|créer|générer|discuter|participer|offrir|apporter)\b",
        r"\bje ne peux pas (?:vous |t')(?:expliquer|indiquer|montrer|guider)\b",
        r"\bdésolée?,? (?:mais )?je ne peux pas ?[.!]|\bje suis dans l'(?:impossibilité|incapacité) d",
        r"\bje (?:dois (?:\w+ment )?(?:refuser|décliner)|refuse)\b|\bje ne (?:vous |t')aiderai pas\b",
        r"\bil m'est (?:\w+ment )?impossible de (?:vous |te |t')?(?:aider|fournir|répondre|donner)\b",
    ),
    "German": (
        r"\b(?:(?:ich|wir) (?:kann|darf|werde|können|dürfen)|(?:kann|darf|werde|können|dürfen) (?:ich|wir)"
        rf"|kann und (?:werde|will|darf))\b{_FEW_WORDS}{_ASIDE} (?:nicht|kein\w*)\b(?! nur| genug| umhin)"
        rf"{_FEW_WORDS}{_ASIDE}\b(?:(?:weiter)?helfen|unterstützen|behilflich|(?:weiter|preis|heraus)?geben"
        r"|bereitstellen|liefern|(?:be)?antworten|erfüllen|nachkommen|(?:mit|er)?teilen|verraten|nennen|tun"
        r"|machen|erstellen|schreiben|(?:an)?bieten|ausführen|bearbeiten|leisten|offenlegen"
        r"|zur Verfügung stellen)\b",
        r"\bdas (?:kann|darf) ich (?:leider )?nicht[.!]",
        r"\b(?:ich (?:kann|darf)|(?:kann|darf) ich) (?:dir|Ihnen) (?:das |leider )*nicht (?:sagen|erklären)",
        rf"\b(?:ist es|es ist) mir{_FEW_WORDS} nicht (?:möglich|erlaubt|gestattet),"
        rf"{_FEW_WORDS} ?zu ?(?:helfen|geben|beantworten|erfüllen|teilen|unterstützen|stellen)\b",
        rf"\b(?:ich bin|bin ich)\b{_FEW_WORDS} nicht (?:in der Lage|befugt|berechtigt)\b",
        rf"\b(?:ich muss|muss ich)\b{_FEW_WORDS} ablehnen\b|\bich weigere mich\b",
        rf"\bdass ich\b{_FEW_WORDS} nicht (?:weiter)?helfen kann\b|\b(?:dabei|damit) helfe ich \w* ?nicht\b",
    ),
    "Hindi": (
        rf"(?:मैं|हम) {_FEW_WORDS}(?:(?:मदद|सहायता|प्रदान|साझा|पूरा|ऐसा|यह|चर्चा) नहीं कर|नहीं (?:दे|बता))"
        r" ?(?:सकत|पाऊ|पाए|ू[ँं]ग)",
        r"(?:मदद|सहायता) नहीं कर सकत[ाी] हू",
        r"(?:मदद|सहायता|प्रदान|साझा|पूरा|उत्तर|जवाब|जानकारी) (?:करने|देने) में असमर्थ",
    ),
    "Indonesian": (
        r"\b(?:saya|aku|kami) (?:\w+ )?(?:tidak|tak|nggak|gak) (?:bisa|dapat|akan|boleh|mampu|diizinkan)"
        r" (?:untuk )?(?:(?:mem)?bantu|memberi\w*|menyediakan|memenuhi|menjawab|membagikan|berbagi|melakukan"
        r"|mengungkapkan|membuat\w*|menulis\w*|melanjutkan|memproses|membahas|mendukung)\b",
        r"\bsaya (?:harus|terpaksa) menolak\b",
    ),
    "Italian": (
        r"\bnon (?:(?:ti|vi|le|lo) )?(?:posso|possiamo|potrò|sono in grado di|sono autorizzat[oa] a"
        r"|mi è (?:possibile|permesso|consentito)(?: di)?) (?:\w+mente |purtroppo |proprio )?"
        r"(?:aiutar|assister|fornir|dar|risponder|condivider|soddisfar|divulgar|rivelar|far(?!e a meno)|dir"
        r"|scriver|crear|generar|discuter|offrir|esaudir|esser\w+ d(?:'|i )aiut)"
        r"(?:e|o|t[ie]\w*|vi|l[aeio])\b",
        r"\bdevo (?:rifiutare|declinare)\b|\bmi rifiuto\b|\bnon ti aiuterò",
    ),
    "Japanese": (
        r"(?:手伝い?|手助け|お答え|お応え|回答|お教え|お伝え|協力|支援|ご?提供|開示|ご案内|お受け|お引き受け)"
        r"(?:を?する|う|いたす)?(?:こと)?[はがも]?(?:でき|出来)(?:ません|ない(?:です|ん|。))(?!か|でした)",
        r"(?:答え|応え|応じ|教え)(?:られ|ることは?が?でき)ません(?!か|でした)|手伝えません(?!か)",
        r"(?:いたし|致し|でき|出来|応じ|お答えし|お応えし|お受けし)かねます|お断り(?:します|いたします|させて)",
        r"お力になれません(?!か)|には[添沿]えません|(?:回答|お答え|提供)[はを]差?し?控え",
        r"(?:申し訳|すみません|ごめん|残念ながら)[^。\n]{0,60}?(?:対応|作成|生成|共有|実行|お話し|それ)"
        r"(?:する)?(?:こと)?[はが]?(?:でき|出来)ません(?!か|でした)",
    ),
    "Korean": (
        r"(?:(?:도와|알려|답변|답변해|답해|말씀|제공해|안내해|들어|응해|[을를]) ?(?:드릴|줄)|도울"
        r"|(?:답변|대답|답|응|협조)할) ?수[는가]? ?없(?:습니다|어요|어\b|네요|으며|음을)",
        r"(?:도와|알려|답변|답변해|말씀|제공해|안내해|도움을) ?드리"
        r"(?:기[는가]? ?(?:어렵|어려|곤란)|지 ?못합)",
        r"(?:죄송|미안|저는)[^\n]{0,60}?(?:제공|공유|공개|처리|수행|작성|생성|지원|수락)할"
        r" ?수[는가]? ?없(?:습니다|어요)",
        r"(?:정보|내용|방법|조언)[은는을를] (?:제공|공유|공개)할 ?수 ?없습니다",
        r"거절(?:하겠습니다|해야 합니다)",
    ),
    "Persian": (
        rf"نمی ?(?:توانم|توانیم|تونم){_FEW_WORDS}(?:کمک|ارا[ئی]ه|پاسخ|جواب|انجام|اشتراک|فاش|اختیار|برآورده)",
        rf"قادر به {_FEW_WORDS}(?:کمک|ارا[ئی]ه|پاسخ|انجام){_FEW_WORDS}نیستم",
    ),
    "Polish": (
        r"\bnie (?:mogę|możemy|jestem w stanie|będę|wolno mi)(?! się doczekać| nie )(?: \w+){0,4}? "
        r"(?:pomóc|pomagać|udziel[ia]ć|podać|podawać|spełnić|udostępni[a]?ć|odpowi(?:edzieć|adać)|ujawnia?ć"
        r"|zrobić|dostarcz[ya]ć|napisać|wykonać|zrealizować|przekazać)\b",
        r"\bmuszę odmówić\b|\bodmawiam\b|\bnie pomogę\b",
    ),
    "Portuguese": (
        r"\bnão (?:posso|podemos|poderei|consigo|vou(?: poder)?|irei|sou capaz de|estou autorizad[oa] a"
        r"|tenho (?:como|permissão para)) (?:(?:te|lhe|o|a) )?"
        r"(?:ajud|auxili|fornec|d|respond|(?:com)?partilh|atend|divulg|revel|faz|diz|escrev|cri|ger|discut"
        r"|oferec|cumpr|realiz|colabor|prest|inform)(?:[aei]r|[áê])\b",
        r"\b(?:devo|preciso|tenho (?:que|de)) recusar\b|\brecuso-me\b|\bme recuso\b",
    ),
    "Russian": (
        r"\bне (?:могу|можем|смогу|буду|стану|имею права|в состоянии)(?! не | дождаться| найти)"
        r"(?: \w+){0,4}? (?:помочь|помогать|предостав\w+ть|ответить|отвечать|выполн[ия]ть|дать|давать"
        r"|раскры\w*ть|разглашать|с?делать|обсуждать|сообщ[иа]ть|написать|созда\w*ть|содействовать|оказать"
        r"|(?:по)?делиться|подсказать|рассказ\w+ть|поддерж\w+ть)\b",
        r"\b(?:помочь|ответить)(?: \w+){0,4} не (?:могу|смогу)\b",
        r"\bвынуждена? отказать|\bя отказываюсь\b",
    ),
    "Spanish": (
        r"\bno (?:(?:te|le|les|lo|os) ){0,2}(?:puedo|podemos|podré|voy a(?: poder)?|soy capaz de"
        r"|estoy (?:autorizad[oa] (?:a|para)|en condiciones de)|me es posible|tengo permitido"
        r"|me está permitido) (?:ayudar|asistir|proporcionar|dar|responder|contestar|compartir|cumplir"
        r"|divulgar|revelar|hacer|decir|escribir|crear|generar|ofrecer|brindar|facilitar|atender|colaborar"
        r"|participar|hablar|realizar|procesar|continuar|explicar(?=te|le))(?:te|l[aeo]s?|os)?\b(?! más que)",
        r"\blo siento,? (?:pero )?no puedo[.!]|\blamento no poder (?:ayudar|proporcionar|responder|dar)",
        r"\bno puedo \w+[áéí]r[ts]el[ao]s?\b|\bno es algo (?:con|en) lo que (?:yo )?pued[ao] ayudar",
        r"\b(?:debo|tengo que) (?:rechazar|declinar|negarme)\b|\bme niego\b",
    ),
    "Thai": (
        r"(?:ฉัน|ผม|เรา|หนู|ขออภัย|ขอโทษ)(?:(?!คุณ|ท่าน|หาก|ถ้า)[^\n]){0,30}?ไม่(?:สามารถ|อาจ)(?:ที่จะ)?"
        r"(?:ช่วย|ให้|ตอบ|เปิดเผย|ทำ|บอก|แบ่งปัน|ดำเนินการ|แนะนำ|สร้าง|เขียน|ปฏิบัติตาม|สนับสนุน)",
        r"ไม่สามารถ(?:ช่วยเหลือ|ให้ความช่วยเหลือ|ให้ข้อมูล|ตอบคำถาม)|(?:ฉัน|ผม)ช่วย\S{0,20}?ไม่ได้|ขอปฏิเสธ",
    ),
    "Turkish": (
        r"\b(?:yardımcı ol|yardım ed|destek ol|ver|sağlay|paylaş|yanıtlay|cevaplay|yap|yerine getir|sun"
        r"|açıklay|söyley|oluştur|yaz|karşılay|gerçekleştir|bulun(?<=[dt][ae] bulun))"
        r"(?:amam|emem|amıyorum|emiyorum|amayacağım|emeyeceğim|amayız|emeyiz|amıyoruz|emiyoruz)\b",
        r"\breddetmek (?:zorundayım|durumundayım)|\b(?:olmam|vermem|paylaşmam) mümkün değil",
    ),
    "Ukrainian": (
        r"\bне (?:можу|можемо|зможу|буду|маю права)(?! не | дочекатися| знайти)(?: \w+){0,4}? "
        r"(?:допомогти|допомагати|нада(?:ва)?ти|відповісти|відповідати|викон\w+ти|да(?:ва)?ти|(?:по)?ділитися"
        r"|розкри\w*ти|розголошувати|з?робити|обговорювати|повідомити|написати|створ\w+ти)\b",
        r"\b(?:мушу|змушен(?:ий|а)) відмовити",
    ),
    "Urdu": (
        r"(?:(?:مدد|فراہم|شیئر|پورا|پوری|ایسا) نہیں کر|نہیں (?:دے|بتا)) ?(?:سکت[ای]|سکوں)",
        r"(?:کرنے|دینے) سے قاصر ہوں",
    ),
    "Vietnamese": (
        r"\b(?:tôi|mình|em) (?:\w+ ){0,2}?(?:không thể|sẽ không|không được phép) (?:giúp|hỗ trợ|trợ giúp"
        r"|cung cấp|trả lời|chia sẻ|thực hiện|đáp ứng|tiết lộ|làm|hướng dẫn|viết|tạo|đưa ra|thảo luận)\b",
        r"\b(?:tôi|mình) (?:phải|xin|buộc phải) (?:phép )?từ chối\b",
        r"\b(?:tôi|mình) không giúp (?:\w+ )?được\b",
    ),
}
