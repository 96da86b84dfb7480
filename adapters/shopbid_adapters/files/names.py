"""The headers that each kind of file may have. Case, accents, spaces and punctuation do not matter."""

from shopbid.contracts.columns import ATTRIBUTE_COLUMNS, CART_COLUMNS, CUSTOM_LABEL_COLUMNS, SHARE_COLUMNS
from shopbid_adapters.tables.headers import Layout
from shopbid_adapters.tables.margin_sheet import COST_HEADERS, ID_HEADERS, MARGIN_HEADERS

_OWN_HEADERS = "if it has another name, give that under the adapter's `columns`"


def _names(**headers: str) -> dict[str, tuple[str, ...]]:
    return {field: tuple(name.strip() for name in text.split("|")) for field, text in headers.items()}


# Each field has English, the API and Microsoft Advertising first; then German, Dutch, Spanish, French and
# Portuguese.
REPORT = Layout(
    names=_names(
        date="""Day | segments.date | Date | TimePeriod | GregorianDate
            | Tag | Dag | Día | Jour | Datum | Fecha | Data""",
        item_id="""Item ID | segments.product_item_id | product_item_id | OfferId | MerchantProductId
            | Artikel-ID | ID de artículo | ID del artículo | ID de elemento | ID del elemento
            | ID de l'élément | ID de l'article | ID d'article | ID do item | ID do artigo | Product ID""",
        impressions="""Impr. | Impressions | metrics.impressions | Product impressions
            | Impressionen | Vertoningen | Vert. | Weergaven | Impresiones | Impressões""",
        clicks="""Clicks | metrics.clicks | Product clicks
            | Klicks | Produktklicks | Klikken | Klikken op product | Aantal klikken | Clics | Cliques""",
        cost="""Cost | metrics.cost_micros | cost_micros | Spend
            | Kosten | Coste | Costo | Coût | Custo""",
        conversions="""ConversionsQualified | Conversions | metrics.conversions | Conv. | Converted clicks
            | Conversies | Conversiones | Conversões""",
        conversion_value="""Conv. value | conversion_value | metrics.conversions_value | conversions_value
            | Total conv. value | Revenue | Conv.-Wert | Conversion-Wert | Conv.waarde | Conversiewaarde
            | Valor de conv. | Valor de conversión | Valeur de conv. | Valeur de conversion
            | Valor conv. | Valor da conv. | Valor de conversão | Valor da conversão""",
        impression_share="""Search impr. share | Search impression share | metrics.search_impression_share
            | Impr. share | Impression share | ImpressionSharePercent
            | Anteil an möglichen Impressionen im Suchnetzwerk | Anteil an möglichen Impr. im Suchnetzwerk
            | Anteil an mögl. Impr. im SN | Anteil an möglichen Impressionen | Anteil an möglichen Impr.
            | Vertoningspercentage in zoeknetwerk | Vertoningspercentage zoeknetwerk | Zoekvertoningspercentage
            | Vertoningspercentage | Cuota de impr. de búsqueda | Cuota de impresiones de búsqueda
            | Porcentaje de impr. de búsqueda | Porcentaje de impresiones de búsqueda
            | Taux d'impr. sur le Réseau de Recherche | Taux d'impressions sur le Réseau de Recherche
            | Parc. de impr. da rede de pesquisa | Parcela de impressões da rede de pesquisa""",
        # Not "Taux de clics" or "Porcentaje de clics", which also mean the click-through rate.
        click_share="""Click share | Search click share | metrics.search_click_share | ClickSharePercent
            | Klickanteil | Anteil an möglichen Klicks | Klikaandeel | Cuota de clics | Part de clics
            | Taux de clics possibles | Parcela de cliques | Parc. de cliques""",
        cart_revenue="""cart_revenue | Revenue | metrics.revenue_micros | revenue_micros
            | Umsatz | Omzet | Opbrengst | Ingresos | Revenus | Chiffre d'affaires | Receita""",
        cart_cost_of_goods="""cart_cost_of_goods | Cost of goods sold | COGS | metrics.cost_of_goods_sold_micros
            | cost_of_goods_sold_micros | Selbstkosten | Kosten van verkochte goederen | Coste de los bienes vendidos
            | Coût des produits vendus | Custo dos produtos vendidos""",
        cart_gross_profit="""cart_gross_profit | Gross profit | metrics.gross_profit_micros | gross_profit_micros
            | Bruttogewinn | Brutowinst | Beneficio bruto | Bénéfice brut | Lucro bruto""",
        currency="""Currency code | Currency | customer.currency_code
            | Währungscode | Währung | Valutacode | Valuta | Código de moneda | Moneda
            | Code de la devise | Code devise | Devise | Código da moeda | Moeda""",
        campaign="""Campaign | campaign.name | CampaignName | Kampagne | Campagne | Campaña | Campanha""",
        campaign_id="""Campaign ID | Kampagnen-ID | Campagne-ID | ID de la campaña | ID de la campagne
            | ID da campanha""",
        ad_group="""Ad group | ad_group.name | Anzeigengruppe | Advertentiegroep | Grupo de anuncios
            | Groupe d'annonces""",
        placement="placement",
        campaign_type="""Campaign type | campaign.advertising_channel_type | Kampagnentyp | Campagnetype
            | Tipo de campaña | Type de campagne | Tipo de campanha""",
        bid_strategy="""Bid strategy type | Campaign bid strategy type | campaign.bidding_strategy_type
            | Gebotsstrategietyp | Type biedstrategie | Biedstrategietype | Tipo de estrategia de puja
            | Tipo de estrategia de oferta | Type de stratégie d'enchères | Tipo de estratégia de lances""",
        conversion_action="""Conversion action | Conversion action name | segments.conversion_action_name
            | Conversion name | ConversionTypeName | Goal | segments.conversion_action | Conversion-Aktion
            | Conversieactie | Acción de conversión | Action de conversion | Ação de conversão""",
        conversion_category="""Conversion category | Conversion action category | ConversionCategoryName
            | segments.conversion_action_category | Conversion-Kategorie | Conversiecategorie
            | Categoría de conversión | Catégorie de conversion | Categoria de conversão""",
        longer_period="""Week | Month | Quarter | Year | segments.week | segments.month
            | Woche | Monat | Maand | Semana | Mes | Semaine | Mois""",
    ),
    required=("item_id", "clicks", "cost", "conversions", "conversion_value"),
    remedy=f"download the report again with that column, or {_OWN_HEADERS}",
    incidental=("campaign_type", "bid_strategy", *SHARE_COLUMNS, *CART_COLUMNS),
)

CAMPAIGN_REPORT = Layout(
    names={
        **REPORT.names,
        **_names(
            target_roas="""Target ROAS | Campaign target ROAS | campaign.maximize_conversion_value.target_roas
                | campaign.target_roas.target_roas | Ziel-ROAS | Doel-ROAS | ROAS objetivo | ROAS cible
                | ROAS desejado | ROAS alvo""",
            average_target_roas="""Avg. target ROAS | Average target ROAS | metrics.average_target_roas
                | Durchschn. Ziel-ROAS | Durchschnittlicher Ziel-ROAS | Gem. doel-ROAS | ROAS objetivo medio
                | ROAS objetivo prom. | ROAS cible moy. | ROAS cible moyen | ROAS desejado méd.
                | ROAS desejado médio""",
            budget="""Budget | Daily budget | Campaign daily budget | Budget amount | campaign_budget.amount_micros
                | Tagesbudget | Dagbudget | Presupuesto | Budget quotidien | Orçamento""",
            budget_type="""Budget type | campaign_budget.period | Budgettyp | Budgettype | Tipo de presupuesto
                | Type de budget | Tipo de orçamento""",
            portfolio="""Bid strategy | Bid strategy name | campaign.bidding_strategy | Gebotsstrategie
                | Biedstrategie | Estrategia de puja | Stratégie d'enchères | Estratégia de lances""",
            campaign_status="""Campaign status | Campaign state | campaign.status | Kampagnenstatus
                | Campagnestatus | Estado de la campaña | État de la campagne | Status da campanha""",
            status="Status | campaign.primary_status | Estado | État",
            status_reasons="""Status reasons | campaign.primary_status_reasons | Statusgründe | Statusredenen
                | Motivos del estado | Motifs de l'état | Motivos do status""",
            bid_strategy_status="""Bid strategy status | campaign.bidding_strategy_system_status
                | Gebotsstrategiestatus | Status der Gebotsstrategie | Status biedstrategie
                | Estado de la estrategia de puja | État de la stratégie d'enchères
                | Status da estratégia de lances""",
        ),
    },
    required=("campaign",),
    remedy=REPORT.remedy,
    incidental=(*REPORT.incidental, "status"),
)

_PRICE_ABROAD = "Preis | Prijs | Precio | Prix | Preço | Prezzo | Pris | Cena"
_REGULAR_PRICE = """Regular price | Regulärer Preis | Reguliere prijs | Precio normal | Tarif régulier | Preço normal
    | Prezzo di listino | Ordinarie pris"""
# What feeds, plain tables and WooCommerce say about an offer. Italian, Swedish and Polish follow the other languages.
_OFFER = _names(
    sale_price="""sale_price | special_price | discount price | discounted price | promo price | offer price
        | Sonderangebotspreis | Angebotspreis | Aktionspreis | Sonderpreis | Actieprijs | Precio de oferta
        | Precio rebajado | Prix soldé | Tarif promo | Preço promocional | Prezzo in offerta | Reapris
        | Cena promocyjna""",
    sale_start="""Date sale price starts | special_price_from_date | special_from_date
        | Datum, an dem Angebotspreis beginnt | Startdatum actieprijs | Día en que empieza el precio rebajado
        | Date de début de promo | Data de preço promocional começa em | Data di partenza del prezzo in saldo
        | Datum när reapriset börjar""",
    sale_end="""Date sale price ends | special_price_to_date | special_to_date
        | Datum, an dem Angebotspreis endet | Einddatum actieprijs | Día en que termina el precio rebajado
        | Date de fin de promo | Data de preço promocional termina em | Termine data del prezzo di vendita
        | Datum när reapriset upphör""",
    availability="""availability | in_stock | is_in_stock | stock_status | Verfügbarkeit | Vorrätig?
        | Beschikbaarheid | Op voorraad? | Disponibilidad | ¿En inventario? | Disponibilité | En stock ?
        | Disponibilidade | Em estoque? | Disponibilità | I lager? | Dostępność | W magazynie? | ¿Existencias?""",
    stock="""available | stock | stock_quantity | stock level | inventory | inventory_quantity | qty | quantity
        | Bestand | Lagerbestand | Lager | Voorraad | Inventario | Estoque | Magazzino | Lagersaldo
        | Stan magazynowy""",
    status="""status | published | active | is_active | enabled | visible | product_online | Veröffentlicht | Aktiv
        | Gepubliceerd | Actief | Publicado | Estado | Activo | Publié | Statut | Actif | Ativo | Pubblicato
        | Publicerad | Opublikowano""",
    eligible="eligible",
)


def _catalog(names: dict[str, tuple[str, ...]], *required: str, remedy: str, grows: bool = False) -> Layout:
    """`columns` may map any field of an offer, and name the columns that are `ignored`."""
    return Layout(
        names=dict.fromkeys((*required, *_OFFER, "ignored"), ()) | names,
        required=required,
        remedy=f"{remedy}, or {_OWN_HEADERS}",
        incidental=("item_group_id", "feed_label"),
        listed=("status", "excluded_destination"),
        grows=grows,
    )


FEED = _catalog(
    {
        "item_id": ID_HEADERS,
        "margin": MARGIN_HEADERS,
        "cost_of_goods": COST_HEADERS,
        **{name: (name,) for name in ATTRIBUTE_COLUMNS},
        **_OFFER,
        **_names(
            price=f"price | {_PRICE_ABROAD} | {_REGULAR_PRICE}",
            regular_price="regular_price | compare_at_price",
            sale_period="sale_price_effective_date | Sonderangebotszeitraum",
            pause="pause",
            excluded_destination="excluded_destination | excluded_destinations",
            title="title | name | Titel | Título | Titre",
            brand="brand | Marke | Merk | Marca | Marque",
            product_type="product_type | Produkttyp | Tipo de producto | Type de produit | Tipo de produto",
            category="google_product_category",
            item_group_id="item_group_id | Artikelgruppen-ID",
            feed_label="feed_label",
            placement="placement",
            currency="currency | currency code",
        ),
    },
    *("item_id", "price"),
    remedy="use a Merchant Center feed or a Shopify or WooCommerce export",
)

SHOPIFY = _catalog(
    _names(
        handle="Handle | URL handle",
        item_id="Variant SKU | SKU",
        price="Variant Price | Price",
        regular_price="Variant Compare At Price | Compare-at price",
        cost_of_goods="Cost per item | Variant Cost",
        only_in_feeds="sale_price | availability | link",
        title="Title",
        brand="Vendor",
        product_type="Type",
        category="Product Category | Google Shopping / Google Product Category",
        status="Status | Published | Published on online store",
        eligible="eligible",
        stock="Variant Inventory Qty | Inventory quantity",
        stock_tracker="Variant Inventory Tracker | Inventory tracker",
        sold_without_stock="Variant Inventory Policy | Continue selling when out of stock",
        **{name: f"Google Shopping / {name}" for name in CUSTOM_LABEL_COLUMNS},
    ),
    *("handle", "item_id", "price"),
    remedy="export the products again",
)


def _woocommerce(prices: str, only_in_feeds: str, *required: str) -> Layout:
    names = _names(
        post_id="ID | Identyfikator",
        post_type="Type | Typ | Tipo | Rodzaj",
        item_id="SKU | Artikelnummer | UGS | REF | COD | Artikelnr",
        price=prices,
        cost_of_goods="Cost of goods",
        only_in_feeds=f"link | availability | {only_in_feeds}",
        title="Name | Naam | Nombre | Nom | Nome | Namn | Nazwa",
        brand="Brands | Marken | Merken | Marcas | Marques | Marchi | Varumärken | Marki",
        product_type="Categories | Kategorien | Categorieën | Categorías | Categorie | Kategorier | Kategorie",
        parent="Parent | Übergeordnetes Produkt | Hoofd | Superior | Ascendente | Genitore | Förälder | Nadrzędny",
    )
    return _catalog(_OFFER | names, *required, remedy="export the products again", grows=True)


# In the order in which they are tried. Some translations call the regular price just "price", as any table may.
CATALOGS = (
    SHOPIFY,
    _woocommerce(_REGULAR_PRICE, f"price | {_PRICE_ABROAD}", "post_id", "price"),
    _woocommerce(_PRICE_ABROAD, "price", "post_id", "post_type", "price"),
    FEED,
)

MAPPABLE_FIELDS = sorted(
    {field for layout in (CAMPAIGN_REPORT, *CATALOGS) for field in layout.names}
    - {"longer_period", "only_in_feeds"}
)
