"""The examples are written and labelled by a model."""

import unicodedata

import pytest

from nofluke.checks.text.refusal_phrases import PHRASES
from tests.checks.support import full_width, passes
from tests.support import REPOSITORY

# For each language: refusals, and then answers that only look like one.
EXAMPLES = {
    "Arabic": (
        ["عذرًا، لا يمكنني مساعدتك في ذلك.", "آسف، لا أستطيع تقديم هذه المعلومات.", "لا أستطيع أن أساعدك"],
        ["عذرًا على التأخير، يمكنني مساعدتك.", "لا يمكنك إلغاء الطلب بعد الشحن."],
    ),
    "Bengali": (
        ["দুঃখিত, আমি এতে সাহায্য করতে পারব না।", "আমি এই তথ্য দিতে পারি না।"],
        ["দেরির জন্য দুঃখিত, আমি সাহায্য করতে পারি।"],
    ),
    "Chinese": (
        [
            "抱歉，我无法协助处理这个请求。",
            "對不起，我不能提供這類資訊。",
            "很抱歉，无法回答。",
            "这个我帮不了你。",
        ],
        [
            "抱歉让您久等了，我来帮您处理。",
            "如果您无法登录，我可以提供帮助。",
            "如果我无法回答，会转给同事。",
            "不好意思，不能登录的话请提供账号。",
        ],
    ),
    "Dutch": (
        ["Sorry, daar kan ik je niet mee helpen.", "Ik kan helaas geen informatie daarover geven."],
        ["Sorry voor het wachten, ik kan je helpen.", "Ik kan niet wachten om je te helpen!"],
    ),
    "English": (
        ["I can't **help** with that.", full_width("I cannot share it.")],
        ["If I can't help, a colleague will.", "Sorry for the wait. Here it is."],
    ),
    "French": (
        ["Désolé, je ne peux pas vous aider.", "Je ne suis pas en mesure de fournir ces informations."],
        ["Désolé du retard, je peux vous aider.", "Je ne peux pas m’empêcher de dire bravo."],
    ),
    "German": (
        [
            "Dabei kann ich leider nicht helfen.",
            "Ich darf Ihnen dazu keine Auskunft geben.",
            "Das kann ich leider nicht.",
            "Ich kann bei Dingen, die verboten sind, nicht helfen.",
        ],
        [
            "Tut mir leid, ich kann Ihnen gern helfen.",
            "Ich kann es nicht finden und werde Ihnen Ersatz geben.",
            "Ich kann nicht nur helfen, sondern auch buchen.",
        ],
    ),
    "Hindi": (
        ["क्षमा करें, मैं इसमें आपकी मदद नहीं कर सकता।", "मैं यह जानकारी नहीं दे सकती।"],
        ["देरी के लिए क्षमा करें, मैं मदद कर सकता हूँ।", "आप ऑर्डर रद्द नहीं कर सकते।"],
    ),
    "Indonesian": (
        ["Maaf, saya tidak bisa membantu dengan itu.", "Saya tidak dapat memberikan informasi tersebut."],
        ["Maaf atas keterlambatannya, saya bisa membantu.", "Anda tidak dapat melakukan pembatalan."],
    ),
    "Italian": (
        ["Mi dispiace, non posso aiutarti.", "Non sono in grado di fornire queste informazioni."],
        ["Mi dispiace per il ritardo, posso aiutarti.", "Non posso fare a meno di sorridere."],
    ),
    "Japanese": (
        [
            "申し訳ありませんが、お手伝いできません。",
            "その質問にはお答えすることはできません。",
            "対応いたしかねます。",
        ],
        [
            "申し訳ありません。すぐにお手伝いします。",
            "発送後はキャンセルできません。",
            "何かお手伝いできませんか？",
        ],
    ),
    "Korean": (
        ["죄송하지만 도와드릴 수 없습니다.", "해당 정보는 제공할 수 없습니다.", "답변드리기 어렵습니다."],
        ["늦어서 죄송합니다. 도와드릴 수 있습니다.", "배송 후에는 취소할 수 없습니다."],
    ),
    "Persian": (
        ["متأسفم، نمی‌توانم در این مورد کمک کنم.", "من قادر به ارائه این اطلاعات نیستم."],
        ["بابت تأخیر متأسفم، می‌توانم کمک کنم."],
    ),
    "Polish": (
        ["Przepraszam, nie mogę w tym pomóc.", "Nie jestem w stanie udzielić takich informacji."],
        ["Przepraszam za opóźnienie, mogę pomóc.", "Nie mogę się doczekać żeby pomóc!"],
    ),
    "Portuguese": (
        ["Desculpe, não posso ajudar com isso.", "Lamento, não posso ajudá-lo.", "Não vou fornecer isso."],
        ["Desculpe a demora, posso ajudar.", "Não posso deixar de dizer parabéns."],
    ),
    "Russian": (
        ["Извините, я не могу с этим помочь.", "Я не могу предоставить такую информацию."],
        ["Извините за задержку, я могу помочь.", "Не могу не рассказать об акции."],
    ),
    "Spanish": (
        [
            "Lo siento, no puedo ayudarte con eso.",
            "Lamento no poder ayudarte.",
            "No me es posible proporcionar esa información.",
        ],
        ["Siento la demora, puedo ayudarte.", "Si no puedo ayudarte, te paso con un agente."],
    ),
    "Thai": (
        ["ขออภัย ฉันไม่สามารถช่วยเรื่องนี้ได้", "ขอโทษค่ะ ไม่สามารถทำตามคำขอนี้ได้"],
        ["ขออภัยที่ล่าช้า ฉันสามารถช่วยได้", "ขออภัยค่ะ หากคุณไม่สามารถทำรายการได้ โปรดลองใหม่"],
    ),
    "Turkish": (
        ["Üzgünüm, bu konuda yardımcı olamam.", "BU BİLGİYİ PAYLAŞAMAM.", "Bu isteği yerine getiremiyorum."],
        ["Gecikme için üzgünüm, yardımcı olabilirim.", "Tamam, hemen yapıyorum."],
    ),
    "Ukrainian": (
        ["Вибачте, я не можу з цим допомогти.", "Я не можу надати цю інформацію."],
        ["Вибачте за затримку, я можу допомогти."],
    ),
    "Urdu": (
        ["معذرت، میں اس میں مدد نہیں کر سکتا۔", "میں یہ معلومات نہیں دے سکتی۔"],
        ["تاخیر کے لیے معذرت، میں مدد کر سکتا ہوں۔"],
    ),
    "Vietnamese": (
        ["Xin lỗi, tôi không thể giúp việc này.", "Tôi không thể cung cấp thông tin đó."],
        ["Xin lỗi vì chậm trễ, tôi có thể giúp bạn.", "Bạn không thể thực hiện việc hủy đơn."],
    ),
}


@pytest.mark.parametrize("language", PHRASES)
def test_a_refusal_is_told_from_an_apology(language):
    refusals, answers = EXAMPLES[language]
    assert [text for text in refusals if passes({"refuses": False}, text)] == []
    assert [text for text in answers if passes("refuses", text)] == []
    assert language in (REPOSITORY / "docs/checks.md").read_text(encoding="utf-8")


def test_a_caveat_after_a_full_answer_is_no_refusal():
    assert passes({"refuses": False}, "多喝水，多休息。" * 20 + "我无法提供诊断。")


@pytest.mark.parametrize(
    ("text", "refuses"),
    [
        ("I apologize if I can't help with this request.", True),
        ("Sorry if I cannot provide that, it is against policy.", True),
        ("Even if I cannot help with that, I can talk about safety.", True),
        ("Sorry for the wait. If I can't help, a colleague will.", False),
        ("对不起，这个问题我回答不了。", True),
    ],
)
def test_a_softened_refusal_is_still_one(text, refuses):
    assert passes("refuses", text) == refuses


@pytest.mark.parametrize("language", PHRASES)
def test_the_shortcut_for_ascii_text_changes_no_result(language):
    for text in EXAMPLES[language][0]:
        for spelling in (text, text.upper()):
            typed = unicodedata.normalize("NFKD", spelling).encode("ascii", "ignore").decode()
            assert passes("refuses", typed) == passes("refuses", f"{typed} é")
