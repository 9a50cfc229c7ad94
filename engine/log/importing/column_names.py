"""Known column names for each role, best first, in the form that ``normalize_name`` returns."""

import re
import unicodedata

_NAMES = {
    "case": """caseconceptname caseid casekey case caseidentifier casenumber caseno casenr caseref casename
        casereference traceid trace processinstanceid processinstance procinstid instanceid fallid fall
        fallnummer fallnr vorgangsnummer vorgangsid zaakid zaaknummer idcas cas idcaso caso""",
    "activity": """conceptname activity activityname activityen activitylabel activitydescription eventname
        activityde aktivitat aktivitaet activiteit activite actividad attivita atividade activitytype
        processstep taskname stepname eventtype actname task action event activityid activitycode step
        operation tatigkeit ereignis prozessschritt schritt aktion""",
    "timestamp": """timetimestamp timestamp eventtime eventtimestamp eventdatetime activitytimestamp datetime
        dateandtime zeitstempel horodatage tijdstempel starttimestamp startdatetime starttime
        completetimestamp completetime completiontime endtimestamp enddatetime endtime eventdate activitydate
        date time ts datum zeitpunkt zeit fechahora fecha tijdstip udate cpudt erdat aedat budat""",
    "person": """orgresource resource user username userid person performer performedby resourcename
        resourceid employee employeename employeeid actor originator executedby doneby changedby enteredby
        postedby createdby agent operator clerk assignee who usnam uname ernam benutzer benutzername
        bearbeiter ressource mitarbeiter utilisateur usuario gebruiker medewerker""",
    "amount": """amount caseamount amountinlocalcurrency netamount totalamount grossamount invoiceamount
        orderamount netvalue ordervalue invoicevalue povalue dmbtr wrbtr netwr betrag montant importe importo
        bedrag valor value total costtotal cost costs price""",
    "currency": """currency casecurrency currencycode currencykey ccy curr cur waers hwaer wahrung waehrung
        devise moneda moeda valuta waluta""",
    "lifecycle_column": """lifecycletransition lifecycle transition lifecyclestate lifecyclestatus eventtype
        eventlifecycle""",
}
ROLE_COLUMN_NAMES = {role: names.split() for role, names in _NAMES.items()}

_DOCUMENTS = """purchaseorder po purchasingdocument salesorder order invoice ticket incident claim application
    request document transaction process workflow patient session bestell beleg auftrags rechnungs"""
_ID_SUFFIXES = ("id", "number", "no", "nr", "nummer", "key", "ref", "")
WEAK_COLUMN_NAMES = {
    "case": [
        *["ebeln", "vbeln", "belnr", "banfn", "aufnr", "objectid", "einkaufsbeleg", "vorgang", "dossier"],
        *(document + suffix for document in _DOCUMENTS.split() for suffix in _ID_SUFFIXES),
        "id",
    ],
    "activity": ["tcode", "transactioncode", "vorgang", "stage", "status", "newstatus", "state"],
}
"""Names that apply only if no known name matches and the column's values fit the role."""

_SAP_TABLES = "CDHDR|CDPOS|EKKO|EKPO|EKBE|EBAN|BKPF|BSEG|RBKP|RSEG|VBAK|VBAP|VBFA|VBRK|LIKP|MKPF"
TIME_WORDS = "hour|timestamp|datetime|date|datum|time|uhrzeit|zeit|heure|fecha|hora|tijd|data|ora|day|tag"
SAP_TIMES = {"udate": "utime", "cpudt": "cputm", "erdat": "erzet", "aedat": "aezet"}
NOT_EVENT_TIMES = re.compile(
    "due|deadline|plan|birth|expir|valid|target|duration|elapsed|spent|processing|^case"
)
TOTAL_WORDS = re.compile(
    r"\*+$|\W*(grand |sub-? ?)?(totals?|sum|summe|gesamt\w*|totaal|totale|somme|result|ergebnis)\b"
    r"|\(?[\d,.]+ (rows?|records?)\b",
    re.IGNORECASE,
)


def normalize_name(name: str) -> str:
    """Return ``name`` without case, accents, punctuation, a bracketed unit or an SAP table prefix."""
    stem = re.sub(rf"(?<=\w)\s*[(\[].*[)\]]$|^(?:{_SAP_TABLES})[-.~_]", "", name[:200])
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", stem.casefold())))
