#pragma once

#include <array>

// The words of the toy translation corpus.
namespace heed::detail::toy {

enum class Gender { masculine, feminine, neuter };
enum class Case { nominative, accusative, dative };

// What a noun is; a set of these is what a verb or an adjective goes with.
inline constexpr int person = 1, portable = 2, openable = 4, thing = portable | openable;

struct Noun {
  const char *english, *german;
  Gender gender;
  int kinds;
};
inline constexpr auto nouns = std::to_array<Noun>({
    {"man", "Mann", Gender::masculine, person},
    {"teacher", "Lehrer", Gender::masculine, person},
    {"doctor", "Arzt", Gender::masculine, person},
    {"cook", "Koch", Gender::masculine, person},
    {"king", "König", Gender::masculine, person},
    {"baker", "Bäcker", Gender::masculine, person},
    {"guest", "Gast", Gender::masculine, person},
    {"woman", "Frau", Gender::feminine, person},
    {"queen", "Königin", Gender::feminine, person},
    {"aunt", "Tante", Gender::feminine, person},
    {"lady", "Dame", Gender::feminine, person},
    {"mother", "Mutter", Gender::feminine, person},
    {"child", "Kind", Gender::neuter, person},
    {"girl", "Mädchen", Gender::neuter, person},
    {"ball", "Ball", Gender::masculine, portable},
    {"chair", "Stuhl", Gender::masculine, portable},
    {"key", "Schlüssel", Gender::masculine, portable},
    {"basket", "Korb", Gender::masculine, portable},
    {"plate", "Teller", Gender::masculine, portable},
    {"suitcase", "Koffer", Gender::masculine, thing},
    {"cupboard", "Schrank", Gender::masculine, openable},
    {"lamp", "Lampe", Gender::feminine, portable},
    {"cup", "Tasse", Gender::feminine, portable},
    {"clock", "Uhr", Gender::feminine, portable},
    {"box", "Kiste", Gender::feminine, thing},
    {"bottle", "Flasche", Gender::feminine, thing},
    {"bag", "Tasche", Gender::feminine, thing},
    {"door", "Tür", Gender::feminine, openable},
    {"book", "Buch", Gender::neuter, portable},
    {"picture", "Bild", Gender::neuter, portable},
    {"bicycle", "Fahrrad", Gender::neuter, portable},
    {"knife", "Messer", Gender::neuter, portable},
    {"parcel", "Paket", Gender::neuter, thing},
    {"window", "Fenster", Gender::neuter, openable},
});

struct Adjective {
  const char *english, *stem;
  int kinds;
};
inline constexpr auto adjectives = std::to_array<Adjective>({
    {"young", "jung", person},
    {"tired", "müd", person},
    {"friendly", "freundlich", person},
    {"clever", "klug", person},
    {"old", "alt", person | thing},
    {"small", "klein", person | thing},
    {"new", "neu", thing},
    {"red", "rot", thing},
    {"green", "grün", thing},
    {"heavy", "schwer", thing},
});

// Forms are those for: I; he or she; we or they, which is also the infinitive; the participle.
enum class Form { first, third, plural, participle };
using Forms = std::array<const char*, 4>;

struct Verb {
  Forms english, german;
  int objects = 0;
  const char* particle = "";  // of a separable verb
  Case object_case = Case::accusative;
  bool takes_recipient = false;
  bool takes_place = false;
};
inline constexpr auto verbs = std::to_array<Verb>({
    {.english = {"see", "sees", "see", "seen"},
     .german = {"sehe", "sieht", "sehen", "gesehen"},
     .objects = person | thing,
     .takes_place = true},
    {.english = {"find", "finds", "find", "found"},
     .german = {"finde", "findet", "finden", "gefunden"},
     .objects = person | portable,
     .takes_place = true},
    {.english = {"hide", "hides", "hide", "hidden"},
     .german = {"verstecke", "versteckt", "verstecken", "versteckt"},
     .objects = portable,
     .takes_place = true},
    {.english = {"buy", "buys", "buy", "bought"},
     .german = {"kaufe", "kauft", "kaufen", "gekauft"},
     .objects = portable},
    {.english = {"sell", "sells", "sell", "sold"},
     .german = {"verkaufe", "verkauft", "verkaufen", "verkauft"},
     .objects = portable},
    {.english = {"carry", "carries", "carry", "carried"},
     .german = {"trage", "trägt", "tragen", "getragen"},
     .objects = portable},
    {.english = {"visit", "visits", "visit", "visited"},
     .german = {"besuche", "besucht", "besuchen", "besucht"},
     .objects = person},
    {.english = {"help", "helps", "help", "helped"},
     .german = {"helfe", "hilft", "helfen", "geholfen"},
     .objects = person,
     .object_case = Case::dative,
     .takes_place = true},
    {.english = {"thank", "thanks", "thank", "thanked"},
     .german = {"danke", "dankt", "danken", "gedankt"},
     .objects = person,
     .object_case = Case::dative},
    {.english = {"give", "gives", "give", "given"},
     .german = {"gebe", "gibt", "geben", "gegeben"},
     .objects = portable,
     .takes_recipient = true},
    {.english = {"show", "shows", "show", "shown"},
     .german = {"zeige", "zeigt", "zeigen", "gezeigt"},
     .objects = thing,
     .takes_recipient = true},
    {.english = {"open", "opens", "open", "opened"},
     .german = {"mache", "macht", "machen", "gemacht"},
     .objects = openable,
     .particle = "auf"},
    {.english = {"close", "closes", "close", "closed"},
     .german = {"mache", "macht", "machen", "gemacht"},
     .objects = openable,
     .particle = "zu"},
    {.english = {"call", "calls", "call", "called"},
     .german = {"rufe", "ruft", "rufen", "gerufen"},
     .objects = person,
     .particle = "an"},
    {.english = {"invite", "invites", "invite", "invited"},
     .german = {"lade", "lädt", "laden", "geladen"},
     .objects = person,
     .particle = "ein"},
    {.english = {"collect", "collects", "collect", "collected"},
     .german = {"hole", "holt", "holen", "geholt"},
     .objects = portable,
     .particle = "ab"},
    {.english = {"return", "returns", "return", "returned"},
     .german = {"gebe", "gibt", "geben", "gegeben"},
     .objects = portable,
     .particle = "zurück"},
});

// A finite verb that leads to another verb, or to a clause with "that".
struct LeadingVerb {
  std::array<const char*, 3> english, german;
  Form next = Form::plural;
};
inline constexpr auto auxiliaries = std::to_array<LeadingVerb>({
    {{"can", "can", "can"}, {"kann", "kann", "können"}},
    {{"must", "must", "must"}, {"muss", "muss", "müssen"}},
    {{"want to", "wants to", "want to"}, {"will", "will", "wollen"}},
    {{"will", "will", "will"}, {"werde", "wird", "werden"}},
    {{"have", "has", "have"}, {"habe", "hat", "haben"}, Form::participle},
});
inline constexpr auto reporting_verbs = std::to_array<LeadingVerb>({
    {{"say", "says", "say"}, {"sage", "sagt", "sagen"}},
    {{"know", "knows", "know"}, {"weiß", "weiß", "wissen"}},
    {{"believe", "believes", "believe"}, {"glaube", "glaubt", "glauben"}},
    {{"hope", "hopes", "hope"}, {"hoffe", "hofft", "hoffen"}},
});

struct Phrase {
  const char *english, *german;
  Form form = Form::third;  // of the verb after a pronoun
};
inline constexpr auto pronouns = std::to_array<Phrase>({
    {"I", "ich", Form::first},
    {"he", "er"},
    {"she", "sie"},
    {"we", "wir", Form::plural},
    {"they", "sie", Form::plural},
});
inline constexpr auto adverbs = std::to_array<Phrase>({
    {"today", "heute"},
    {"now", "jetzt"},
    {"perhaps", "vielleicht"},
    {"unfortunately", "leider"},
    {"hopefully", "hoffentlich"},
});
inline constexpr auto places = std::to_array<Phrase>({
    {"in the garden", "im Garten"},
    {"in the kitchen", "in der Küche"},
    {"in the cellar", "im Keller"},
    {"in the park", "im Park"},
    {"behind the house", "hinter dem Haus"},
    {"behind the church", "hinter der Kirche"},
});
inline constexpr auto conjunctions = std::to_array<Phrase>({
    {"because", "weil"},
    {"although", "obwohl"},
});

// [case][gender]
using Declension = std::array<std::array<const char*, 3>, 3>;
inline constexpr Declension definite_articles = {
    {{"der", "die", "das"}, {"den", "die", "das"}, {"dem", "der", "dem"}}};
inline constexpr Declension ein_endings = {{{"", "e", ""}, {"en", "e", ""}, {"em", "er", "em"}}};
// Of an adjective after "der", and after "ein" or "mein".
inline constexpr Declension weak_endings = {
    {{"e", "e", "e"}, {"en", "e", "e"}, {"en", "en", "en"}}};
inline constexpr Declension mixed_endings = {
    {{"er", "e", "es"}, {"en", "e", "es"}, {"en", "en", "en"}}};

}  // namespace heed::detail::toy
